"""Prints each customer's total, in order of name."""

import csv
import sys
from decimal import Decimal

totals = {}
with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
    for row in csv.DictReader(file):
        name = row["customer"]
        totals[name] = totals.get(name, 0) + Decimal(row["amount"].replace(",", ""))
for name in sorted(totals):
    print(f"{name}: {totals[name]:.2f}")
