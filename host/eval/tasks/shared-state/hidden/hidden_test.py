import unittest

from client import Client


class Sharing(unittest.TestCase):
    def test_later_clients_start_clean(self):
        first = Client(headers={"language": "fi"})
        first.log_in("one")
        first.tag("a")
        headers = {"accept": "text/plain", "language": "fi", "authorization": "one"}
        self.assertEqual(first.settings, {"retries": 3, "headers": headers, "tags": ["a"]})
        Client().log_in("two")
        clean = {"retries": 3, "headers": {"accept": "text/plain"}, "tags": []}
        self.assertEqual(Client().settings, clean)

    def test_clients_made_from_one_list(self):
        tags = ["a"]
        Client(tags=tags).tag("b")
        self.assertEqual(Client(tags=tags).settings["tags"], ["a"])
