"""Counts the words on stdin, and prints the commonest first."""

import argparse
import sys
from collections import Counter

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--ignore-case", action="store_true")
parser.add_argument("--top", type=int, metavar="N")
options = parser.parse_args()
if options.top is not None and options.top < 1:
    parser.error("--top must be at least 1")

text = sys.stdin.read()
counts = Counter((text.lower() if options.ignore_case else text).split())
least = min((count for _, count in counts.most_common(options.top)), default=0)
for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
    if count >= least:
        print(count, word)
