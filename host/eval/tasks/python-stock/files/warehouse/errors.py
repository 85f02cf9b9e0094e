class OutOfStock(Exception):
    """There are fewer of an item than were asked for."""
