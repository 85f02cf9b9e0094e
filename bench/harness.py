"""Plays a scripted, zero-latency model to the release binary and times each step."""
from __future__ import annotations

import contextlib
import json
import os
import pty
import subprocess
import tempfile
import termios
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

Call = tuple[str, dict[str, object]]
# Starts the agent with these arguments, and this as its input and output.
Start = Callable[[list[str], int], "subprocess.Popen[bytes]"]
TASK = "Do the task."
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


def headless(start: Start) -> None:
    start(["run", TASK], subprocess.DEVNULL).wait()


def terminal(start: Start) -> None:
    """Reads every frame, as drawing is part of the cost."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    agent = start([TASK], theirs)
    os.close(theirs)
    shown = b""
    while b"unchecked" not in shown:
        shown = shown[-20:] + os.read(ours, 1 << 16)
    os.write(ours, b"/exit\r")
    with contextlib.suppress(OSError):
        while os.read(ours, 1 << 16):
            pass
    agent.wait()
    os.close(ours)


def editor(start: Start) -> None:
    """What an editor does for one prompt. It reads every update."""
    agent = start(["acp"], subprocess.PIPE)

    def request(method: str, **params: object) -> Any:
        assert agent.stdin and agent.stdout
        agent.stdin.write(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).encode() + b"\n")
        agent.stdin.flush()
        answer = json.loads(next(line for line in agent.stdout if b'"session/update"' not in line))
        return answer["result"]

    request("initialize", protocolVersion=1)
    session = request("session/new", cwd=os.readlink(f"/proc/{agent.pid}/cwd"), mcpServers=[])["sessionId"]
    request("session/prompt", sessionId=session, prompt=[{"type": "text", "text": TASK}])
    agent.communicate()


def play(workspace: Path, state: Path, calls: list[Call], flags: str = "--trust --mode auto", window: int = 10**9,
         client: Callable[[Start], None] = headless, config: str = "", thinking: float = 0.0) -> Played:
    """`thinking` is how many seconds the model takes over its second reply."""
    played = Played()
    gaps: list[float] = []
    last = 0.0
    agent: subprocess.Popen[bytes]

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
            if number == 1 and thinking:
                time.sleep(thinking)
            answer = reply(calls[number] if is_step and number < len(calls) else None, number)
            last = time.perf_counter()
            self.wfile.write(answer)

    def start(arguments: list[str], streams: int) -> subprocess.Popen[bytes]:
        nonlocal agent, last
        env = {"DEEPREEF_HOME": str(state), "HOME": str(Path.home()), "PATH": "/usr/bin:/bin", "TERM": "xterm-256color"}
        # A terminal is a file descriptor, and subprocess's own choices are negative.
        stderr = streams if streams >= 0 else progress
        last = time.perf_counter()
        agent = subprocess.Popen([BINARY, *arguments, *flags.split()], cwd=workspace, env=env,
                                 stdin=streams, stdout=streams, stderr=stderr)
        return agent

    with HTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryFile() as progress:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.mkdir(exist_ok=True)
        (state / "config.toml").write_text(
            f"agents.worker.model = 'bench/model'\n{config}\n[providers.bench]\n"
            f"base_url = 'http://127.0.0.1:{server.server_port}/v1'\ncontext_window = {window}\n")
        client(start)
        server.shutdown()
        if agent.returncode != 0:
            progress.seek(0)
            raise RuntimeError(f"deepreef exited with {agent.returncode}: {progress.read()[-500:].decode()}")
    played.start, played.steps, played.results = gaps[0], gaps[1:], played.results[1:]
    return played
