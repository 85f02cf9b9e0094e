import unittest

from batches import batches


class Batches(unittest.TestCase):
    def test_even_split(self):
        self.assertEqual(batches([1, 2, 3, 4], 2), [[1, 2], [3, 4]])

    def test_short_last_batch(self):
        self.assertEqual(batches([1, 2, 3], 2), [[1, 2], [3]])
