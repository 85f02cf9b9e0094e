#!/usr/bin/env python3
"""Times each tool through each client, and each command, in a small tree and in a large real one (Linux)."""
from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import tempfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from statistics import median

from bench import RUNS, make_tree, timed
from harness import BINARY, Call, editor, headless, play, terminal

ROUNDS = 5
CLIENTS = {"run": headless, "tui": terminal, "acp": editor}
COMMANDS = [
    "--version", "config print", "config validate", "trust list", "session list", "session show", "session fork",
    "plugin list", "plugin inspect files", "plugin call files list_directory --trust", "mcp list", "memory status",
    "memory search fact", "memory export", "completions bash", "undo",
]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def furnish(tree: Path, state: Path) -> None:
    """What the tools need besides the tree. Each client's run starts from the same."""
    cell = {"cell_type": "code", "source": ["print(1)"], "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell] * 50}
    shutil.rmtree(tree / "own", ignore_errors=True)
    (tree / "own").mkdir()
    (tree / "own/n.ipynb").write_text(json.dumps(notebook, indent=1))
    (tree / "own/page.html").write_text("<h1>A page</h1>" + "<p>Some <a href='/x'>ordinary</a> text.</p>" * 500)
    (tree / "own/search").write_text(json.dumps({"results": [{"url": "http://a.example", "title": "A", "content": "Text"}] * 10}))
    (state / "skills/s").mkdir(parents=True, exist_ok=True)
    (state / "skills/s/SKILL.md").write_text("---\nname: s\ndescription: A skill\n---\nDo it well.\n")


def one_round(number: int, site: str) -> list[Call]:
    """Every tool but those that wait for a model or a person, and those of a declared server."""
    path = f"own/f{number}.txt"
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-two\n+three\n*** End Patch"
    return [
        ("write_file", {"path": path, "content": "one\n" + "a line of some ordinary text\n" * 40}),
        ("read_file", {"path": path}),
        ("edit_file", {"path": path, "old_text": "one", "new_text": "two"}),
        ("apply_patch", {"patch": patch}),
        ("list_directory", {"glob": f"*{number}.toml"}),
        ("workspace_overview", {}),
        ("search_files", {"pattern": f"no_such_name_{number}"}),
        ("run_command", {"command": f"echo {number}"}),
        ("run_steps", {"steps": [{"tool": "read_file", "arguments": {"path": path}}] * 2}),
        ("todo", {"items": [{"text": f"Step {number}", "done": False}]}),
        ("notebook_read", {"path": "own/n.ipynb"}),
        ("notebook_edit", {"path": "own/n.ipynb", "action": "add", "source": f"x = {number}"}),
        ("skill", {"name": "s"}),
        ("web_fetch", {"url": f"{site}/page.html?{number}"}),
        ("web_search", {"query": f"words {number}"}),
        ("memory_save", {"text": f"A lasting fact, number {number}"}),
        ("memory_search", {"query": f"fact {number}"}),
        ("memory_timeline", {}),
        ("memory_status", {}),
    ]


def tools(tree: Path, state: Path) -> dict[str, list[float]]:
    table: dict[str, list[float]] = {}
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(tree / "own"))) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        config = f"permissions.allow = ['host(127.0.0.1)']\nsettings.web = {{ search = 'searxng', search_url = '{site}' }}"
        calls = [call for number in range(ROUNDS) for call in one_round(number, site)]
        for client in CLIENTS.values():
            furnish(tree, state)
            starts = [play(tree, state, [], client=client, config=config).start for _ in range(RUNS)]
            played = play(tree, state, calls, client=client, config=config)
            if failed := next((result for result in played.results if '"Error: ' in result), None):
                raise RuntimeError(failed)
            table.setdefault("start", []).append(median(starts))
            for index, (tool, _) in enumerate(one_round(0, site)):
                table.setdefault(tool, []).append(median(played.steps[index::len(calls) // ROUNDS]))
            table.setdefault("peak, MiB", []).append(played.peak_mib)
        server.shutdown()
    return table


def command(tree: Path, state: Path, line: str) -> float:
    def run() -> None:
        done = subprocess.run([BINARY, *line.split()], cwd=tree, env={"DEEPREEF_HOME": str(state)},
                              stdin=subprocess.DEVNULL, capture_output=True)
        # With nobody to ask, `undo` shows its preview and ends with 3.
        if done.returncode not in (0, 3):
            raise RuntimeError(f"{line}: {done.stderr.decode()}")

    return median(timed(run) for _ in range(RUNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", type=Path, default=Path.home() / ".cargo/registry/src", help="the large tree; it is copied")
    with tempfile.TemporaryDirectory(prefix="deepreef-bench-") as folder:
        scratch = Path(folder)
        subprocess.run(["cp", "-r", parser.parse_args().tree, scratch / "large"], check=True)
        subprocess.run(["sync"], check=True)
        trees = [make_tree(scratch / "small", 500), scratch / "large"]
        places = [(tree, tree.with_suffix(".state")) for tree in trees]
        print("ms, in", " and ".join(f"{sum(path.is_file() for path in tree.rglob('*'))} files" for tree in trees))
        small, large = (tools(*place) for place in places)
        print(f"{'':42}", *(f"{name:>7}" for name in [*CLIENTS] * 2))
        for name in small:
            print(f"{name:42}", *(f"{value:7.1f}" for value in small[name] + large[name]))
        for line in COMMANDS:
            print(f"{line:42}", *(f"{command(*place, line):7.1f}{'':16}" for place in places))


if __name__ == "__main__":
    main()
