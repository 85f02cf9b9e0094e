#!/usr/bin/env python3
"""Start to first request, and a read, an edit and a command, through `deepreef acp` beside `deepreef run` (Linux)."""
from __future__ import annotations

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bench import RUNS, make_tree
from harness import Call, Played, play

STEPS = 20
KINDS = ("read", "edit", "command")


def converse(workspace: Path, agent: subprocess.Popen[bytes]) -> None:
    """What an editor does for one prompt. It reads every update, as the agent's output is part of the cost."""
    statuses: list[str] = []

    def request(method: str, **params: object) -> Any:
        assert agent.stdin and agent.stdout
        agent.stdin.write(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).encode() + b"\n")
        agent.stdin.flush()
        for message in map(json.loads, agent.stdout):
            if message.get("method") == "session/update":
                statuses.append(message["params"]["update"].get("status"))
            elif "result" in message:
                return message["result"]
            else:
                raise RuntimeError(f"{method} was answered with {message}")
        raise RuntimeError(f"{method} was not answered")

    request("initialize", protocolVersion=1)
    session = request("session/new", cwd=str(workspace), mcpServers=[])["sessionId"]
    request("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Do the task."}])
    if statuses.count("completed") != STEPS * len(KINDS):
        raise RuntimeError(f"only {statuses.count('completed')} calls completed")


def script() -> list[Call]:
    calls: list[Call] = []
    for number in range(STEPS):
        path = f"d0/e0/f{number}.txt"
        calls += [("read_file", {"path": path}),
                  ("edit_file", {"path": path, "old_text": f"file {number}", "new_text": f"edited {number}"}),
                  ("run_command", {"command": f"echo {number}"})]
    return calls


def main() -> None:
    runs: dict[str, list[Played]] = {"acp": [], "run": []}
    for _ in range(RUNS):
        for client, played in runs.items():
            with tempfile.TemporaryDirectory(prefix="deepreef-bench-") as scratch:
                tree = make_tree(Path(scratch) / "tree", 500)
                editor = partial(converse, tree) if client == "acp" else None
                played.append(play(tree, Path(scratch) / "state", script(), editor=editor))
    for client, played in runs.items():
        steps = (f"{kind} {median(median(run.steps[index::len(KINDS)]) for run in played):.1f} ms" for index, kind in enumerate(KINDS))
        print(f"{client}: start to first request {median(run.start for run in played):.1f} ms, {', '.join(steps)}, "
              f"peak {median(run.peak_mib for run in played):.0f} MiB")


if __name__ == "__main__":
    main()
