import sqlite3
import unittest
from pathlib import Path

ROWS = """
INSERT INTO members VALUES (1, 'Z'), (2, 'A'), (3, 'M'), (4, 'Z');
INSERT INTO loans (member, returned) VALUES (1, NULL), (1, NULL), (1, 'May'), (2, 'May'), (4, NULL);
INSERT INTO fines (member, cents) VALUES (1, 50), (1, 50), (2, 20);
"""


class Report(unittest.TestCase):
    def test_report(self):
        database = sqlite3.connect(":memory:")
        database.executescript(Path("schema.sql").read_text() + ROWS)
        rows = database.execute(Path("report.sql").read_text()).fetchall()
        self.assertEqual(rows, [("Z", 2, 100), ("A", 0, 20), ("M", 0, 0), ("Z", 1, 0)])
