#!/usr/bin/env python3
"""What plugins cost: a trivial call, and start-up with 100 installed. Needs cargo and npm."""
from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from harness import BINARY, play

SERVER = "@modelcontextprotocol/server-everything"
RUNS = 101
# Long enough to stand in the file as text, where another number can be written over it.
NUMBERED = "a_plugin_and_its_tool_with_the_number_000_in_their_name"
ECHO = """use deepreef_sdk::{Result, input, tool};

deepreef_sdk::plugin!(tools: [echo]);

#[input]
struct Arguments {
    message: String,
}

/// Give back the message.
#[tool(read_only)]
fn echo(arguments: Arguments) -> Result<String> {
    Ok(arguments.message)
}
"""


def deepreef(state: Path, *arguments: str | Path) -> None:
    env = {**os.environ, "DEEPREEF_HOME": str(state)}
    subprocess.run([BINARY, *arguments], cwd=state.parent, env=env, check=True, capture_output=True)


def write_echo(scratch: Path, name: str) -> None:
    (scratch / "echo/src/lib.rs").write_text(ECHO.replace("echo", name))
    (scratch / "echo/plugin.toml").write_text(f'name = "{name}"\nversion = "0.1.0"\n')


def build_echo(scratch: Path, state: Path) -> Path:
    deepreef(state, "plugin", "new", "echo")
    write_echo(scratch, "echo")
    deepreef(state, "plugin", "build", "echo")
    return scratch / "echo/echo.wasm"


def trivial_call(scratch: Path, state: Path, wasm: Path) -> None:
    deepreef(state, "plugin", "install", "--yes", wasm)
    subprocess.run(["npm", "install", "--silent", "--prefix", scratch / "mcp", SERVER], check=True)
    server = scratch / "mcp/node_modules/.bin/mcp-server-everything"
    subprocess.run([BINARY.parent / "examples/call", state, wasm, server], cwd=scratch / "echo", check=True)


def many(scratch: Path, state: Path) -> None:
    write_echo(scratch, NUMBERED)
    deepreef(state, "plugin", "build", "echo")
    wasm = (scratch / f"echo/{NUMBERED}.wasm").read_bytes()
    none, hundred = scratch / "none", scratch / "hundred"
    for number in range(100):
        name = NUMBERED.replace("000", f"{number:03}")
        (scratch / "copy.wasm").write_bytes(wasm.replace(NUMBERED.encode(), name.encode()))
        deepreef(hundred, "plugin", "install", "--yes", "copy.wasm")
    runs = [[play(scratch / "echo", state, []) for state in (none, hundred)] for _ in range(RUNS)]
    without, with_all = (median(run[index].start for run in runs) for index in (0, 1))
    print(f"start with 100 plugins: {with_all:.2f} ms, with none {without:.2f} ms, ratio {with_all / without:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="deepreef-bench-") as folder:
        scratch, state = Path(folder), Path(folder) / "state"
        wasm = build_echo(scratch, state)
        trivial_call(scratch, state, wasm)
        many(scratch, state)


if __name__ == "__main__":
    main()
