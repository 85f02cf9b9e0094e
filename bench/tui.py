#!/usr/bin/env python3
"""Measures the terminal client on a pseudo-terminal, against a scripted model (Linux).

usage: bench/tui.py [PATH_TO_CODEX]
"""
from __future__ import annotations

import contextlib
import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from harness import BINARY, Call, peak_mib, reply

Script = Callable[[], Iterable[bytes]]
STARTS, STEPS, CHUNKS = 21, 5_000, 100
PROMPT, PROBE = "›".encode(), "Ω".encode()
STREAM, END = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n", b"data: [DONE]\n\n"
LANGUAGES = "rust python js ts go c cpp java ruby php sql sh yaml json html css".split()
# What a terminal answers: the cursor's place, its kind and its colours. Only codex waits for them.
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c",
           b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\", b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\"}
CODEX_CONFIG = """model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { plugins = false, apps = false, api_key_model_discovery = false, daemon_updates = false }
model_providers.mock = { name = "mock", base_url = "http://127.0.0.1:1/v1", wire_api = "responses" }
"""


class Terminal(contextlib.AbstractContextManager["Terminal"]):
    def __init__(self, argv: list[str], root: Path) -> None:
        self.device, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        streams = [(os.POSIX_SPAWN_OPEN, number, os.ttyname(theirs), os.O_RDWR, 0) for number in range(3)]
        env = {"HOME": str(root), "PATH": "/usr/bin:/bin", "TERM": "xterm-256color"}
        with contextlib.chdir(root / "work"):
            self.started = time.perf_counter()
            self.pid = os.posix_spawn(argv[0], argv, env, file_actions=streams, setsid=True)
        os.close(theirs)
        self.unread = b""

    def __exit__(self, *_: object) -> None:
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.device)

    def send(self, keys: bytes) -> None:
        os.write(self.device, keys)

    def read(self, seconds: float) -> None:
        if select.select([self.device], [], [], seconds)[0]:
            shown = os.read(self.device, 1 << 16)
            self.unread += shown
            self.send(b"".join(answer for query, answer in ANSWERS.items() if query in shown))

    def wait_for(self, text: bytes, seconds: float = 120) -> None:
        deadline = time.perf_counter() + seconds
        while text not in self.unread:
            if time.perf_counter() > deadline:
                raise TimeoutError(f"no {text!r} after {self.unread!r}")
            self.unread = self.unread[-2000:]
            self.read(0.1)
        self.unread = self.unread.partition(text)[2]

    def drain(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            self.read(left)

    def key_ms(self) -> float:
        """From a key to the frame that shows it."""
        self.unread, pressed = b"", time.perf_counter()
        self.send(PROBE)
        self.wait_for(PROBE)
        took = time.perf_counter() - pressed
        self.send(b"\x7f")
        self.drain(0.01)
        return took * 1e3

    def cpu_ms(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6


@contextlib.contextmanager
def scratch(script: Script) -> Iterator[Path]:
    """A home and a workspace, with a model that sends what `script` gives for each step."""
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            is_step = b'"tools":[' in self.rfile.read(int(self.headers["Content-Length"]))
            for part in script() if is_step else [reply(None, 0)]:
                self.wfile.write(part)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = Path(folder)
        for name in ("work", ".deepreef", ".codex"):
            (root / name).mkdir()
        (root / ".deepreef/config.toml").write_text(
            "agents.worker = { model = 'bench/model', harness = 'loose' }\ndiscovery.servers = {}\n[providers.bench]\n"
            f"base_url = 'http://127.0.0.1:{server.server_port}/v1'\ncontext_window = 128000\n")
        (root / ".codex/config.toml").write_text(f'{CODEX_CONFIG}projects."{root}/work".trust_level = "trusted"\n')
        yield root
        server.shutdown()


def chunk(text: str, finish: str | None = None) -> bytes:
    return f"data: {json.dumps({'choices': [{'delta': {'content': text}, 'finish_reason': finish}]})}\n\n".encode()


def playing(calls: list[Call], answer: str = "Done.") -> Script:
    numbered = enumerate(calls)

    def script() -> list[bytes]:
        number, call = next(numbered, (0, None))
        return [reply(call, number)] if call else [STREAM, chunk(answer, "stop"), END]
    return script


def client(root: Path) -> Terminal:
    terminal = Terminal([str(BINARY), "--trust", "--mode", "auto"], root)
    terminal.wait_for(b"jail ")
    return terminal


def start_ms(argv: list[str]) -> float:
    """Until a key that is pressed when the prompt appears is shown."""
    times = []
    with scratch(playing([])) as root:
        for _ in range(STARTS + 1):
            with Terminal(argv, root) as terminal:
                terminal.wait_for(PROMPT, 20)
                terminal.send(PROBE)
                terminal.wait_for(PROBE, 20)
                times.append((time.perf_counter() - terminal.started) * 1e3)
                terminal.drain(0.2)
    return median(times[1:])


def long_session() -> None:
    calls: list[Call] = [("read_file", {"path": f"f{number}.txt"}) for number in range(STEPS)]
    code = "".join(f"```{name}\nif (size(items) > 10) {{ return \"many\"; }} // why\n```\n" for name in LANGUAGES)
    with scratch(playing(calls, code)) as root:
        for number in range(STEPS):
            (root / f"work/f{number}.txt").write_text(f"file {number}\n" + "a line of some ordinary text in a small file\n" * 22)
        with client(root) as terminal:
            fresh = median(terminal.key_ms() for _ in range(50))
            terminal.send(b"Read them\r")
            terminal.wait_for(f"{STEPS + 1} steps".encode())
            late = median(terminal.key_ms() for _ in range(50))
            print(f"a key: {fresh:.2f} ms in a new session, {late:.2f} ms after {STEPS} steps")
            terminal.send(b"\x0f")
            terminal.wait_for(b"Transcript")
            asked = time.perf_counter()
            terminal.send(b"/file 0\r")
            terminal.wait_for(b"f0.txt")
            print(f"searching all of it: {(time.perf_counter() - asked) * 1e3:.0f} ms")
            print(f"peak memory, with code in {len(LANGUAGES)} languages: {peak_mib(terminal.pid):.1f} MiB")
            terminal.send(b"q")
            terminal.drain(12)  # until the runtime's spare threads have ended
            before = terminal.cpu_ms()
            terminal.drain(5)
            print(f"CPU in 5 idle seconds: {terminal.cpu_ms() - before:.2f} ms")


def long_reply() -> None:
    """Each timed chunk comes alone, so it costs one frame."""
    def lines(count: int, last: str) -> str:
        return "".join(f"- Item {number} has **bold** text and `code` in it.\n" for number in range(count)) + last + "\n"

    def script() -> Iterator[bytes]:
        yield STREAM
        for length in lengths:
            yield from (chunk(lines(10, "")) for _ in range(length // 10))
            yield chunk(lines(0, "BEGIN"))
            time.sleep(1)
            for number in range(CHUNKS):
                yield chunk(lines(1, f"number {number}."))
                time.sleep(0.03)
            time.sleep(0.2)
        yield chunk("", "stop") + END

    lengths = (20, 20_000)
    with scratch(script) as root, client(root) as terminal:
        terminal.send(b"Talk\r")
        for length in lengths:
            terminal.wait_for(b"number 0.")
            before = terminal.cpu_ms()
            terminal.wait_for(f"number {CHUNKS - 1}.".encode())
            print(f"CPU for a chunk and its frame, after {length} lines: {(terminal.cpu_ms() - before) / CHUNKS:.2f} ms")


def flood() -> None:
    command = "for _ in $(seq 100); do yes 'a line of output from a noisy build' | head -c 2000000; sleep 0.01; done"
    with scratch(playing([("run_command", {"command": command})])) as root, client(root) as terminal:
        terminal.send(b"Build\r")
        terminal.wait_for("│ ".encode())
        times, log = [], next(root.glob(".deepreef/sessions/*/events.jsonl"))
        while "tool_finished" not in log.read_text():
            times.append(terminal.key_ms())
        if "[exit status 0]" not in log.read_text():
            raise RuntimeError("the command failed")
        print(f"a key during 200 MB of output: median {median(times):.2f} ms, worst {max(times):.2f} ms of {len(times)}")


def isolate() -> None:
    """Starts again where the only network is loopback, and where no process outlives this one."""
    if not os.environ.get("BENCH_ISOLATED"):
        flags = ["--net", "--pid", "--fork", "--mount-proc", "--kill-child", *(["-r"] if os.geteuid() else [])]
        os.execvpe("unshare", ["unshare", *flags, sys.executable, "-B", *sys.argv], os.environ | {"BENCH_ISOLATED": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def main() -> None:
    isolate()
    ours = start_ms([str(BINARY), "--trust"])
    print(f"ready for typing: {ours:.1f} ms")
    for codex in sys.argv[1:]:
        theirs = start_ms([str(Path(codex).resolve())])
        print(f"codex: {theirs:.1f} ms, {theirs / ours:.1f} times as long")
    long_session()
    long_reply()
    flood()


if __name__ == "__main__":
    main()
