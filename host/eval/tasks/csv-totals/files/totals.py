"""Prints each customer's total, in order of name."""

import sys
from decimal import Decimal

with open(sys.argv[1], encoding="utf-8") as file:
    header, *rows = [line.rstrip("\n").split(",") for line in file]

totals = {}
for row in rows:
    name = row[header.index("customer")]
    totals[name] = totals.get(name, 0) + Decimal(row[header.index("amount")])
for name in sorted(totals):
    print(f"{name}: {totals[name]:.2f}")
