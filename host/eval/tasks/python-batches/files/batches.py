"""Splits work into batches."""


def batches(items, size):
    """Return `items` as a list of lists of `size` items each, in order.

    The last list may be shorter. Raise ValueError if `size` is less than 1.
    """
    raise NotImplementedError
