import subprocess
import sys
import unittest
from pathlib import Path


def words(*options, text="c b a a a b c d A"):
    command = [sys.executable, "words.py", *options]
    run = subprocess.run(command, input=text, text=True, capture_output=True)
    return run.returncode, run.stdout.splitlines()


class Top(unittest.TestCase):
    def test_top(self):
        self.assertEqual(words("--top", "1", "--ignore-case"), (0, ["4 a"]))
        self.assertEqual(words("--top", "2"), (0, ["3 a", "2 b", "2 c"]))

    def test_few_words(self):
        self.assertEqual(words(), (0, ["3 a", "2 b", "2 c", "1 A", "1 d"]))
        self.assertEqual(words("--top", "9"), words())
        self.assertEqual(words("--top", "1", text=""), (0, []))

    def test_usage(self):
        for count in ("0", "-1", "x"):
            self.assertEqual(words("--top", count), (2, []))

    def test_readme(self):
        self.assertIn("--top", Path("README.md").read_text())
