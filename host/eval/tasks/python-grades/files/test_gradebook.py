import unittest

from gradebook.letters import letter
from gradebook.report import report_line


class Gradebook(unittest.TestCase):
    def test_score_between_cutoffs(self):
        self.assertEqual(letter(75), "C")

    def test_average_on_a_cutoff(self):
        self.assertEqual(report_line("Maths", [70, 90]), "Maths: 80.0 (B)")
