"""Counts the words on stdin, and prints the commonest first."""

import argparse
import sys
from collections import Counter

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--ignore-case", action="store_true")
options = parser.parse_args()

text = sys.stdin.read()
counts = Counter((text.lower() if options.ignore_case else text).split())
for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
    print(count, word)
