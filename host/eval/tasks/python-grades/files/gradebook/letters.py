"""Letter grades."""

# The lowest score that earns each letter.
CUTOFFS = [(90, "A"), (80, "B"), (70, "C"), (60, "D")]


def letter(score):
    for cutoff, name in CUTOFFS:
        if score > cutoff:
            return name
    return "F"
