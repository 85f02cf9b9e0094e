class Cycle(Exception):
    pass


def build_order(needs):
    """Every target once, each after all that it needs.

    `needs` maps a target to a list of targets. One that is not a key needs nothing.
    """
    order = []

    def visit(target):
        if target not in order:
            for needed in needs.get(target, []):
                visit(needed)
            order.append(target)

    for target in needs:
        visit(target)
    return order
