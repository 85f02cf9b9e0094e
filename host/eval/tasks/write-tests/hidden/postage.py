def postage(grams, express=False):
    """The price in cents.

    Up to and including 100 g costs 150, up to and including 2000 g costs 400, and more costs 900.
    Express doubles the price. A weight of zero or less is a ValueError.
    """
    if grams <= 0:
        raise ValueError(grams)
    price = 150 if grams <= 100 else 400 if grams <= 2000 else 900
    return price * 2 if express else price
