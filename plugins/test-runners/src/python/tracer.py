"""Runs tests, and prints how many ran each line that a failing test ran.

Arguments: pytest or unittest, the names of the failing tests as JSON, and then
the arguments of the runner. Each row is "covered FAILING PASSING PATH:LINE".
The lines that a failing test ran last come first.
"""

from __future__ import annotations

import functools
import json
import os
import signal
import sys
import threading
import time
import unittest
from collections import Counter
from types import FrameType
from typing import Any, Callable, Iterator

ROOT = os.path.join(os.getcwd(), "")
SECONDS_PER_TEST = 5
SECONDS_FOR_PASSING_TESTS = 10
# Later calls of a function within one test seldom reach a new line.
CALLS_PER_FAILING_TEST = 1000
CALLS_PER_PASSING_TEST = 40


@functools.lru_cache(maxsize=None)
def project_path(filename: str) -> str | None:
    """The path from the top of the workspace, if the file belongs to the project."""
    path = os.path.join(ROOT, filename)
    if path.startswith(ROOT) and "-packages/" not in path and os.path.isfile(path):
        return os.path.relpath(path, ROOT)
    return None


def interrupt(*_: object) -> None:
    raise TimeoutError("the test took too long")


class Tracer:
    """Counts the tests that run each line. The failing tests must run first."""

    def __init__(self, failing_tests: list[str]) -> None:
        self.failing_tests = set(failing_tests)
        self.failing: Counter[tuple[str, int]] = Counter()
        self.passing: Counter[tuple[str, int]] = Counter()
        # For each line, the fewest steps between it and the end of a failing test.
        self.distance: dict[tuple[str, int], int] = {}
        self.suspect_functions: set[tuple[str, int]] = set()
        self.deadline = float("inf")
        # The lines that raised an exception, in failing tests and in the others.
        self.raised: dict[bool, set[tuple[str, int]]] = {True: set(), False: set()}

    def start(self, test: str) -> None:
        self.is_failing = test in self.failing_tests
        self.calls: Counter[tuple[str, int]] = Counter()
        self.last_step: dict[tuple[str, int], int] = {}
        self.step = 0
        if not self.is_failing:
            self.deadline = min(self.deadline, time.monotonic() + SECONDS_FOR_PASSING_TESTS)
        signal.signal(signal.SIGALRM, interrupt)
        signal.alarm(SECONDS_PER_TEST)
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def stop(self) -> None:
        sys.settrace(None)
        signal.alarm(0)
        # A copy, since a thread that the test left behind may still add to it.
        for line, step in self.last_step.copy().items():
            if self.is_failing:
                self.failing[line] += 1
                self.distance[line] = min(self.step - step, self.distance.get(line, self.step))
            else:
                self.passing[line] += 1

    def is_done(self) -> bool:
        return time.monotonic() > self.deadline

    def on_call(self, frame: FrameType, *_: object) -> Callable[..., Any] | None:
        function = (frame.f_code.co_filename, frame.f_code.co_firstlineno)
        # The runner shows the values of a failed assertion, which only failing tests would seem to do.
        caller = frame.f_back
        if frame.f_code.co_name == "__repr__" and not (caller and project_path(caller.f_code.co_filename)):
            return None
        if self.is_failing and project_path(function[0]):
            self.suspect_functions.add(function)
        elif function not in self.suspect_functions:
            return None
        self.calls[function] += 1
        limit = CALLS_PER_FAILING_TEST if self.is_failing else CALLS_PER_PASSING_TEST
        return self.on_event if self.calls[function] <= limit else None

    def on_event(self, frame: FrameType, event: str, argument: Any) -> Callable[..., Any]:
        if event == "line":
            self.step += 1
            self.last_step[frame.f_code.co_filename, frame.f_lineno] = self.step
        elif event == "exception":
            traceback = argument[2]
            if traceback and not traceback.tb_next:
                self.raised[self.is_failing].add((frame.f_code.co_filename, frame.f_lineno))
        return self.on_event

    def print_rows(self) -> None:
        print()
        # Code under test may catch its own exception, so no stack trace need show where that began.
        telling = self.raised[True] - self.raised[False]
        for line in sorted(self.distance, key=lambda line: (line not in telling, self.distance[line])):
            place = f"{project_path(line[0])}:{line[1]}"
            print("covered", self.failing[line], self.passing[line], place)


def run_pytest(tracer: Tracer, arguments: list[str]) -> None:
    import pytest

    def name(item: pytest.Item) -> str:
        return item.config.cwd_relative_nodeid(item.nodeid)

    class Plugin:
        def pytest_configure(self, config: pytest.Config) -> None:
            # The workers of pytest-xdist would not be traced.
            config.option.dist = "no"

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            items.sort(key=lambda item: name(item) not in tracer.failing_tests)

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
            tracer.start(name(item))
            yield
            tracer.stop()
            if tracer.is_done():
                item.session.shouldstop = "enough tests were traced"

    options = ["--tb=no", "--maxfail=0", "--continue-on-collection-errors"]
    pytest.main(arguments + options, plugins=[Plugin()])


def run_unittest(tracer: Tracer, arguments: list[str]) -> None:
    def flatten(test: Any) -> list[unittest.TestCase]:
        if isinstance(test, unittest.TestSuite):
            return [case for member in test for case in flatten(member)]
        return [test]

    class Result(unittest.TextTestResult):
        def startTest(self, test: unittest.TestCase) -> None:
            super().startTest(test)
            tracer.start(test.id())

        def stopTest(self, test: unittest.TestCase) -> None:
            tracer.stop()
            super().stopTest(test)
            self.shouldStop = tracer.is_done()

        def printErrors(self) -> None:
            """The errors are known from the run that named the failing tests."""

    class Runner(unittest.TextTestRunner):
        resultclass = Result

        def run(self, test: Any) -> unittest.TestResult:
            cases = sorted(flatten(test), key=lambda case: case.id() not in tracer.failing_tests)
            return super().run(unittest.TestSuite(cases))

    unittest.main(module=None, argv=["unittest", *arguments], testRunner=Runner, exit=False)


def main() -> None:
    runner, failing_tests, *arguments = sys.argv[1:]
    # As under "python -m", imports must still work after a test changes folder.
    sys.path[:] = [entry or os.getcwd() for entry in sys.path]
    tracer = Tracer(json.loads(failing_tests))
    {"pytest": run_pytest, "unittest": run_unittest}[runner](tracer, arguments)
    tracer.print_rows()


if __name__ == "__main__":
    main()
