from graphlib import CycleError, TopologicalSorter


class Cycle(Exception):
    pass


def build_order(needs):
    """Every target once, each after all that it needs.

    `needs` maps a target to a list of targets. One that is not a key needs nothing.
    """
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise Cycle(error.args[1]) from None
