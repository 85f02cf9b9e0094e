import json
from pathlib import Path

from . import prices

ROWS = json.loads(Path(__file__).with_name("rows.json").read_text())


def invoice(lines):
    return {label: getattr(prices, function)(lines) for label, function in ROWS.items()}
