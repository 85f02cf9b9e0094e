import unittest

from gradebook.letters import letter
from gradebook.report import report_line


class Gradebook(unittest.TestCase):
    def test_each_cutoff(self):
        self.assertEqual([letter(score) for score in (100, 90, 80, 70, 60, 0)], list("AABCDF"))

    def test_just_below_each_cutoff(self):
        self.assertEqual([letter(score) for score in (89.9, 79.9, 69.9, 59.9)], list("BCDF"))

    def test_report_line(self):
        self.assertEqual(report_line("Maths", [70, 90]), "Maths: 80.0 (B)")
        self.assertEqual(report_line("Art", [89, 90]), "Art: 89.5 (B)")
