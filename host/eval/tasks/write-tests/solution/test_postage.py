import unittest

from postage import postage


class Postage(unittest.TestCase):
    def test_prices(self):
        for grams, price in {1: 150, 100: 150, 101: 400, 2000: 400, 2001: 900}.items():
            self.assertEqual(postage(grams), price)
            self.assertEqual(postage(grams, express=True), price * 2)

    def test_no_weight(self):
        for grams in (0, -1):
            self.assertRaises(ValueError, postage, grams)
