#!/usr/bin/env python3
"""Times reports on a session of 5,000 steps, and `stats` and `list` on 1,000 sessions (Linux)."""
from __future__ import annotations

import argparse
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from bench import RUNS, timed
from harness import BINARY, Call, play

STEPS = 5000
SESSIONS = 1000
STEPS_PER_SESSION = 50


def record(scratch: Path, steps: int) -> Path:
    """The folder of a real session. Of ten steps, eight read 2 KB, one edits and one runs a command."""
    tree = scratch / "tree"
    tree.mkdir()
    filler = "a line of some ordinary text in a small file here\n" * 40
    calls: list[Call] = []
    for number in range(steps):
        (tree / f"f{number}.txt").write_text(f"file {number}\n{filler}")
        if number % 10 == 8:
            calls.append(("edit_file", {"path": f"f{number - 1}.txt", "old_text": f"file {number - 1}", "new_text": "edited"}))
        elif number % 10 == 9:
            calls.append(("run_command", {"command": f"head -n 10 f{number}.txt"}))
        else:
            calls.append(("read_file", {"path": f"f{number}.txt"}))
    play(tree, scratch / "state", calls, window=128_000)
    [session] = scratch.glob("state/sessions/*")
    return session


def measure(scratch: Path, arguments: str) -> None:
    """GNU time gives the peak, since a child of Python would inherit Python's."""
    output, peak = scratch / "output", scratch / "peak"
    argv = ["/usr/bin/time", "-f", "%M", "-o", str(peak), str(BINARY), "session", *arguments.split()]
    env = {"DEEPREEF_HOME": str(scratch / "state"), "HOME": str(Path.home())}

    def run() -> None:
        with output.open("wb") as stdout:
            subprocess.run(argv, cwd=scratch / "tree", env=env, stdout=stdout, check=True)

    took = median(timed(run) for _ in range(RUNS))
    print(f"  {arguments:18} {took:7.1f} ms, peak {int(peak.read_text()) / 1024:5.1f} MiB, prints {output.stat().st_size / 1024:.0f} KiB")


def describe(what: str, logs: list[Path]) -> None:
    reading = median(timed(lambda: subprocess.run(["cat", *logs], stdout=subprocess.DEVNULL)) for _ in range(RUNS))
    print(f"{what}: {sum(log.stat().st_size for log in logs) / 2**20:.1f} MiB of log, which cat reads in {reading:.1f} ms")


def export(scratch: Path) -> None:
    describe(f"a session of {STEPS} steps", [record(scratch, STEPS) / "events.jsonl"])
    for arguments in ("export --html", "export --markdown", "export --json", "replay"):
        measure(scratch, arguments)


def stats(scratch: Path) -> None:
    """The copies get ids of their own inside too, or they would count as forks."""
    session = record(scratch, STEPS_PER_SESSION)
    for number in range(1, SESSIONS):
        copy = session.with_name(f"{session.name}-{number}")
        copy.mkdir()
        for name in ("session.json", "events.jsonl"):
            (copy / name).write_text((session / name).read_text().replace(session.name, copy.name))
    describe(f"{SESSIONS} sessions of {STEPS_PER_SESSION} steps", list(session.parent.glob("*/events.jsonl")))
    for arguments in ("stats", "list"):
        measure(scratch, arguments)


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (export, stats)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    for name in parser.parse_args().names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="deepreef-bench-") as scratch:
            BENCHMARKS[name](Path(scratch))


if __name__ == "__main__":
    main()
