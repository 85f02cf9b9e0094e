import re

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
PATTERN = re.compile(" *" + "".join(f"(?:([0-9]+){unit} *)?" for unit in UNITS))


def seconds(text):
    match = PATTERN.fullmatch(text)
    if not match or not any(match.groups()):
        raise ValueError(f"not a duration: {text!r}")
    return sum(int(count or 0) * size for count, size in zip(match.groups(), UNITS.values()))
