"""Splits work into batches."""


def batches(items, size):
    """Return `items` as a list of lists of `size` items each, in order.

    The last list may be shorter. Raise ValueError if `size` is less than 1.
    """
    if size < 1:
        raise ValueError("size must be at least 1")
    return [items[start:start + size] for start in range(0, len(items), size)]
