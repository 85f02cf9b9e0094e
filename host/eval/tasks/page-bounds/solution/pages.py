"""Splits a list into pages, which are numbered from 1."""


def page_count(total, size):
    """How many pages `total` items fill. No items still make one page."""
    return max(1, (total + size - 1) // size)


def page(items, number, size):
    """The items on one page. A page that does not exist is an IndexError."""
    if not 1 <= number <= page_count(len(items), size):
        raise IndexError(number)
    start = (number - 1) * size
    return items[start:start + size]
