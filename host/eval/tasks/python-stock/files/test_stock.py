import unittest

from warehouse.errors import OutOfStock
from warehouse.stock import Stock


class Removing(unittest.TestCase):
    def setUp(self):
        self.stock = Stock()
        self.stock.add("bolt", 5)

    def test_lowers_the_count(self):
        self.stock.remove("bolt", 2)
        self.assertEqual(self.stock.count("bolt"), 3)

    def test_too_many(self):
        self.assertRaises(OutOfStock, self.stock.remove, "bolt", 6)
