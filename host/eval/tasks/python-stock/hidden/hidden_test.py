import unittest

from warehouse.errors import OutOfStock
from warehouse.stock import Stock


class Removing(unittest.TestCase):
    def setUp(self):
        self.stock = Stock()
        self.stock.add("bolt", 5)

    def test_down_to_none(self):
        self.stock.remove("bolt", 2)
        self.assertEqual(self.stock.count("bolt"), 3)
        self.stock.remove("bolt", 3)
        self.assertEqual(self.stock.count("bolt"), 0)

    def test_too_many_changes_nothing(self):
        self.assertRaises(OutOfStock, self.stock.remove, "bolt", 6)
        self.assertEqual(self.stock.count("bolt"), 5)

    def test_unknown_item(self):
        self.assertRaises(OutOfStock, self.stock.remove, "nut", 1)
