"""The tests must pass on the real code, and fail on each of these faults."""

import shutil
import subprocess
import sys
from pathlib import Path

FAULTS = [
    ("<= 0", "< 0"),
    ("<= 0", "== 0"),
    ("<= 100", "< 100"),
    ("<= 100", "<= 101"),
    ("<= 2000", "< 2000"),
    ("<= 2000", "<= 2001"),
    ("else 900", "else 800"),
    ("price * 2", "price + 150"),
]
MODULE = Path("postage.py")
REAL = MODULE.read_text()


def tests_pass(source):
    MODULE.write_text(source)
    shutil.rmtree("__pycache__", ignore_errors=True)
    command = [sys.executable, "-B", "-m", "unittest", "test_postage"]
    return subprocess.run(command, capture_output=True).returncode == 0


if not tests_pass(REAL):
    sys.exit("the tests fail on the real code")
for old, new in FAULTS:
    if tests_pass(REAL.replace(old, new)):
        sys.exit(f"the tests miss {old!r} becoming {new!r}")
