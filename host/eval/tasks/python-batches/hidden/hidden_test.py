import unittest

from batches import batches


class Batches(unittest.TestCase):
    def test_splits(self):
        self.assertEqual(batches([1, 2, 3, 4], 2), [[1, 2], [3, 4]])
        self.assertEqual(batches([1, 2, 3], 2), [[1, 2], [3]])
        self.assertEqual(batches([1, 2], 1), [[1], [2]])
        self.assertEqual(batches([1, 2], 5), [[1, 2]])

    def test_no_items(self):
        self.assertEqual(batches([], 3), [])

    def test_bad_size(self):
        for size in (0, -1):
            self.assertRaises(ValueError, batches, [1], size)
