def calc(lines):
    return sum(cents * count for cents, count in lines)


def calc_tax(lines):
    return calc(lines) // 5
