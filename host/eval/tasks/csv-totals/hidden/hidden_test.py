import subprocess
import sys
import unittest
from pathlib import Path


def totals(text):
    Path("hidden.csv").write_bytes(text.encode())
    return subprocess.check_output([sys.executable, "totals.py", "hidden.csv"], text=True)


class Totals(unittest.TestCase):
    def test_plain(self):
        self.assertEqual(totals("amount,customer\n1,B\n2.5,A\n3,B\n"), "A: 2.50\nB: 4.00\n")

    def test_export(self):
        text = '\ufeffcustomer,note,amount\n"Oak, Ash","a\nb","2,000.25"\n\n"Oak, Ash",,-0.5\n'
        self.assertEqual(totals(text), "Oak, Ash: 1999.75\n")
