def subtotal(lines):
    return sum(cents * count for cents, count in lines)


def calc_tax(lines):
    return subtotal(lines) // 5
