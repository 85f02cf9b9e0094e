#!/usr/bin/env python3
"""Makes the release archives for this machine in target/dist: one plain, and one with Extism support."""
from __future__ import annotations

import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAX_BYTES = 70_000_000
COMPLETIONS = {
    "bash": "share/bash-completion/completions/deepreef",
    "zsh": "share/zsh/site-functions/_deepreef",
    "fish": "share/fish/vendor_completions.d/deepreef.fish",
    "--man": "share/man/man1/deepreef.1",
}
DOCUMENTS = ["README.md", "OPERATIONS.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"]


def output(*argv: str | Path) -> str:
    return subprocess.run(argv, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def notices(features: list[str], host: str) -> str:
    """The licence texts of every library that may be in the binary or its plugins, each text once."""
    platforms = [f"--filter-platform={platform}" for platform in (host, "wasm32-wasip2")]
    packages = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", *platforms, *features))["packages"]
    users: dict[str, list[str]] = {}
    for package in (package for package in packages if package["source"]):
        files = Path(package["manifest_path"]).parent.iterdir()
        files = (file for file in files if file.is_file() and file.name.upper().startswith(("LICEN", "COPYING", "NOTICE")))
        texts = [file.read_text(errors="replace").strip() for file in sorted(files)]
        for text in texts or [f"{package['license']}; see {package['repository']}"]:
            users.setdefault(text, []).append(f"{package['name']} {package['version']}")
    return "".join(f"{'=' * 80}\n{', '.join(names)}\n\n{text}\n\n" for text, names in users.items())


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def archive(target: Path, with_extism: bool) -> Path:
    features = ["--features=deepreef/extism"] if with_extism else []
    subprocess.run(["cargo", "build", "--release", "--locked", *features], cwd=ROOT, check=True)
    binary, host = target / "release/deepreef", output("rustc", "--print=host-tuple").strip()
    if not with_extism and binary.stat().st_size > MAX_BYTES:
        raise SystemExit(f"the binary has {binary.stat().st_size} bytes, and may have {MAX_BYTES}")

    name = "-".join(["deepreef", *["extism"] * with_extism, output(binary, "--version").split()[1], host])
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch) / name
        documents = stage / "share/doc/deepreef"
        shutil.copytree(ROOT / "docs", documents / "docs")
        for document in DOCUMENTS:
            shutil.copy(ROOT / document, documents)
        (documents / "THIRD-PARTY.txt").write_text(notices(features, host))
        for kind, path in COMPLETIONS.items():
            (stage / path).parent.mkdir(parents=True)
            (stage / path).write_text(output(binary, "completions", kind))
        (stage / "bin").mkdir()
        shutil.copy(binary, stage / "bin")
        path = target / f"dist/{name}.tar.gz"
        with tarfile.open(path, "w:gz") as tar:
            tar.add(stage, name, filter=anonymous)
    return path


def main() -> None:
    target = Path(json.loads(output("cargo", "metadata", "--no-deps", "--format-version=1"))["target_directory"])
    (target / "dist").mkdir(parents=True, exist_ok=True)
    # The plain one last, so that it is the binary left in target/release.
    archives = [archive(target, with_extism) for with_extism in (True, False)]
    sums = "".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in archives)
    (target / "dist/SHA256SUMS").write_text(sums)
    print(sums, end="")


if __name__ == "__main__":
    main()
