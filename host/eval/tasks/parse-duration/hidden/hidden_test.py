import unittest

from duration import seconds


class Duration(unittest.TestCase):
    def test_valid(self):
        cases = {"0s": 0, "90m": 5400, "1h30m": 5400, " 2d  3s ": 172803, "1d1h1m1s": 90061}
        for text, expected in cases.items():
            self.assertEqual(seconds(text), expected, text)

    def test_invalid(self):
        for text in ("", " ", "5", "h", "1m1h", "1h1h", "1.5h", "-1s", "1 h", "1w", "1h30", "x1s"):
            with self.assertRaises(ValueError, msg=text):
                seconds(text)
