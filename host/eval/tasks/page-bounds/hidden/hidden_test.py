import unittest

from pages import page, page_count


class Pages(unittest.TestCase):
    def test_counts(self):
        self.assertEqual([page_count(n, 3) for n in range(8)], [1, 1, 1, 1, 2, 2, 2, 3])

    def test_pages(self):
        self.assertEqual(page([1, 2, 3], 2, 2), [3])
        self.assertEqual(page([], 1, 2), [])

    def test_missing_pages(self):
        for number in (-1, 0, 3):
            self.assertRaises(IndexError, page, [1, 2, 3, 4], number, 2)
