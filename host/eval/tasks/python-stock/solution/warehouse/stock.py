"""How many of each item the warehouse holds."""

from warehouse.errors import OutOfStock


class Stock:
    def __init__(self):
        self._counts = {}

    def count(self, name):
        return self._counts.get(name, 0)

    def add(self, name, count):
        self._counts[name] = self.count(name) + count

    def remove(self, name, count):
        if count > self.count(name):
            raise OutOfStock(name)
        self._counts[name] = self.count(name) - count
