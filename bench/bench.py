#!/usr/bin/env python3
"""The benchmarks behind docs/performance.md that need no other agent (Linux)."""
from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from harness import Call, Played, play

RUNS = 7
PATTERNS = ["no_such_identifier", r"fn \w+_unchecked", r"(?i)deprecated since", "TODO|FIXME|XXX", r"\bunsafe impl\b", r"[A-Z]{4,}_[0-9]{3}", "return"]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1e3


def make_tree(root: Path, files: int) -> Path:
    filler = "a line of some ordinary text in a small file here\n" * 20
    for number in range(files):
        path = root / f"d{number // 1000}/e{number // 20}/f{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"file {number}\n{filler}")
    # Files written within the last clock tick are looked at again, which no real tree pays for.
    time.sleep(2.1)
    return root


def search(scratch: Path, tree: Path) -> None:
    """search_files beside ripgrep, which is told to look at the same files: first in a session, and after another."""
    def lines(result: str) -> int:
        total = re.search(r"of (\d+) matching lines", result)
        return int(total[1]) if total else len(re.findall(r'(?:":"|\\n)[^:"\\]+:\d+:', result))

    def ripgrep(pattern: str) -> bytes:
        argv = ["rg", "--no-config", "--hidden", "--no-require-git", "-g", "!.git", "-n", pattern, "."]
        return subprocess.run(argv, cwd=tree, stdout=subprocess.PIPE).stdout

    def searches(*patterns: str, thinking: float = 0.0) -> Played:
        calls: list[Call] = [("search_files", {"pattern": pattern}) for pattern in patterns]
        return play(tree, scratch / "state", calls, thinking=thinking)

    # The model takes long enough over the opening search's result for the files to be sketched.
    thinking = 0.3 + sum(path.stat().st_size for path in tree.rglob("*") if path.is_file()) / 2e8
    theirs, first, later = [], [], []
    for _ in range(RUNS):
        theirs.append([timed(partial(ripgrep, pattern)) for pattern in PATTERNS])
        first.append([searches(pattern) for pattern in PATTERNS])
        later.append(searches("an_earlier_search", *PATTERNS, thinking=thinking))
    for index, pattern in enumerate(PATTERNS):
        usual, expected = median(run[index] for run in theirs), ripgrep(pattern).count(b"\n")
        print(f"search {pattern:22} ripgrep {usual:6.1f} ms, {expected} lines", end="")
        for name, runs, step in (("first", [run[index] for run in first], 0), ("later", later, index + 1)):
            ours = median(run.steps[step] for run in runs)
            print(f"; {name} {ours:6.1f} ms, ratio {ours / usual:.2f}, {lines(runs[-1].results[step])} lines", end="")
        print()
    print(f"search, with the files sketched: peak {later[-1].peak_mib:.0f} MiB")


def commands(scratch: Path, _: Path) -> None:
    """A jailed command with undo tracking, in a small tree and a large one, and locked start-up."""
    calls: list[Call] = [("run_command", {"command": f"echo {number}"}) for number in range(50)]
    for files in (500, 50_000):
        tree = make_tree(scratch / str(files), files)
        runs = [play(tree, scratch / "state", calls) for _ in range(RUNS)]
        locked = [play(tree, scratch / "state", calls, flags="") for _ in range(RUNS)]
        print(f"command in {files} files: step {median(median(run.steps[1:]) for run in runs):.1f} ms, "
              f"first ever {runs[0].steps[0]:.0f} ms, first of a later session {median(run.steps[0] for run in runs[1:]):.0f} ms, "
              f"peak {runs[-1].peak_mib:.0f} MiB; locked: start {median(run.start for run in locked):.0f} ms, "
              f"step {median(median(run.steps[1:]) for run in locked):.1f} ms")


def resume(scratch: Path, _: Path) -> None:
    """Start to first request after 5,000 steps, beside reading the log with cat."""
    tree = make_tree(scratch / "tree", 5000)
    calls: list[Call] = [("read_file", {"path": str(path.relative_to(tree))}) for path in tree.rglob("*.txt")]
    for window in (128_000, 1_000_000, 10**9):
        state = scratch / f"state{window}"
        play(tree, state, calls, window=window)
        [log] = state.glob("sessions/*/events.jsonl")
        reading = median(timed(lambda: subprocess.run(["cat", log], stdout=subprocess.DEVNULL)) for _ in range(RUNS))
        ours = median(play(tree, state, [], "--trust --continue", window).start for _ in range(RUNS))
        print(f"resume, window {window}: {ours:.1f} ms, reading {log.stat().st_size / 2**20:.1f} MiB {reading:.1f} ms, ratio {ours / reading:.1f}")


def memory(scratch: Path, _: Path) -> None:
    """The kernel's own high-water mark, for a run too short to sample and for huge inputs."""
    tree = make_tree(scratch / "tree", 1)
    (tree / "big.log").write_text("a line of some ordinary text in a large file here\n" * 2_000_000 + "needle\n")
    cases: dict[str, list[Call]] = {
        "one answer": [],
        "last page of a 100 MB file": [("read_file", {"path": "big.log", "offset": 1_999_990})],
        "search of a 100 MB file": [("search_files", {"pattern": "needle"})],
        "edit of a 100 MB file": [("edit_file", {"path": "big.log", "old_text": "needle", "new_text": "pin"})],
        "2 GB of command output": [("run_command", {"command": "yes | head -c 2G"})],
    }
    for name, calls in cases.items():
        played = play(tree, scratch / "state", calls)
        print(f"memory, {name}: {played.peak_mib:.1f} MiB, {sum(played.steps) or played.start:.0f} ms")


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (search, commands, resume, memory)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--tree", type=Path, default=Path.home() / ".cargo/registry/src", help="what to search")
    args = parser.parse_args()
    for name in args.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="deepreef-bench-") as scratch:
            BENCHMARKS[name](Path(scratch), args.tree)


if __name__ == "__main__":
    main()
