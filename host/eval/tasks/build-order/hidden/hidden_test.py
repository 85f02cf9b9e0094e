import unittest

from order import Cycle, build_order


class Order(unittest.TestCase):
    def test_diamond_is_no_cycle(self):
        order = build_order({"app": ["ui", "db", "ui"], "ui": ["core"], "db": ["core"]})
        self.assertEqual((order[0], sorted(order[1:3]), order[3:]), ("core", ["db", "ui"], ["app"]))

    def test_long_chain(self):
        order = build_order({f"t{n}": [f"t{n + 1}"] for n in range(5000)})
        self.assertEqual(order, [f"t{n}" for n in range(5000, -1, -1)])

    def test_cycles(self):
        for needs in ({"a": ["a"]}, {"x": [], "a": ["b"], "b": ["c", "x"], "c": ["a"]}):
            self.assertRaises(Cycle, build_order, needs)

    def test_nothing(self):
        self.assertEqual(build_order({}), [])
