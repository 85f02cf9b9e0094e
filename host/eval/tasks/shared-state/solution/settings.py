from copy import deepcopy

DEFAULTS = {"retries": 3, "headers": {"accept": "text/plain"}, "tags": []}


def merged(base, overrides):
    """`base` with `overrides` on top. Tables are merged, and other values replaced."""
    result = deepcopy(base)
    for key, value in deepcopy(overrides).items():
        if isinstance(value, dict):
            result.setdefault(key, {}).update(value)
        else:
            result[key] = value
    return result
