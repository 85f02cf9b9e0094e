"""Plays a scripted, zero-latency model to the release binary and times each step."""
from __future__ import annotations

import json
import os
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

Call = tuple[str, dict[str, object]]
BINARY = Path(os.environ.get("DEEPREEF", "target/release/deepreef")).resolve()


@dataclass
class Played:
    """Times are in milliseconds. A step runs from the end of a reply to the start of the next request."""
    start: float = 0.0
    steps: list[float] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    peak_mib: float = 0.0


def reply(call: Call | None, number: int) -> bytes:
    delta: dict[str, object] = {"content": "Done."}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{time.time_ns()}_{number}", "function": function}]}
    body = f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': 'stop'}]})}\n\ndata: [DONE]\n\n"
    return f"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def play(workspace: Path, state: Path, calls: list[Call], flags: str = "--trust --mode auto", window: int = 10**9,
         editor: Callable[[subprocess.Popen[bytes]], None] | None = None) -> Played:
    """Through `deepreef run`, or through `deepreef acp` if there is an `editor` to talk to it."""
    played = Played()
    gaps: list[float] = []
    last = 0.0

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            nonlocal last
            arrived = time.perf_counter()
            body = self.rfile.read(int(self.headers["Content-Length"]))
            number, is_step = len(gaps), b'"tools":[' in body
            if is_step:
                gaps.append((arrived - last) * 1e3)
                played.results.append(body[body.rfind(b'{"role"'):][:100_000].decode(errors="replace"))
            if number == len(calls):
                played.peak_mib = peak_mib(agent.pid)
            answer = reply(calls[number] if is_step and number < len(calls) else None, number)
            last = time.perf_counter()
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.mkdir(exist_ok=True)
        (state / "config.toml").write_text(
            f"agents.worker.model = 'bench/model'\n[providers.bench]\n"
            f"base_url = 'http://127.0.0.1:{server.server_port}/v1'\ncontext_window = {window}\n")
        env = {"DEEPREEF_HOME": str(state), "HOME": str(Path.home()), "PATH": "/usr/bin:/bin"}
        client, pipes = (["acp"], subprocess.PIPE) if editor else (["run", "Do the task."], subprocess.DEVNULL)
        last = time.perf_counter()
        agent = subprocess.Popen([BINARY, *client, *flags.split()], cwd=workspace, env=env,
                                 stdin=pipes, stdout=pipes, stderr=subprocess.PIPE)
        if editor:
            editor(agent)
        progress = agent.communicate()[1]
        server.shutdown()
    if agent.returncode != 0:
        raise RuntimeError(f"deepreef exited with {agent.returncode}: {progress[-500:].decode()}")
    played.start, played.steps, played.results = gaps[0], gaps[1:], played.results[1:]
    return played
