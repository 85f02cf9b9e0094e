import unittest

from pages import page_count


class Pages(unittest.TestCase):
    def test_full_last_page(self):
        self.assertEqual(page_count(20, 10), 2)
