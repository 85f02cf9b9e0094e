import unittest

import shop
from shop.invoice import invoice

LINES = [(250, 2), (100, 5)]


class Rename(unittest.TestCase):
    def test_names(self):
        self.assertEqual(shop.subtotal(LINES), 1000)
        self.assertEqual(sorted(shop.__all__), ["calc_tax", "subtotal"])
        self.assertFalse(hasattr(shop, "calc") or hasattr(shop.prices, "calc"))

    def test_callers(self):
        self.assertEqual(shop.calc_tax(LINES), 200)
        self.assertEqual(invoice(LINES), {"Net": 1000, "Tax": 200})
