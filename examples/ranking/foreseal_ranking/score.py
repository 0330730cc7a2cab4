"""Check this release of races, or score a submission on it, with nothing but Python 3.9 or later.

    python -I score.py --check
    python -I score.py SUBMISSION

A submission is a CSV table or JSON Lines, with the keys `id` and `order`.
"""

import csv
import hashlib
import json
import sys
from itertools import combinations
from pathlib import Path
from statistics import fmean

HERE = Path(__file__).parent


def sealed_files():
    """Every listed file, once it hashes as listed."""
    files = {}
    for line in (HERE / "SHA256SUMS").read_text(encoding="utf-8").splitlines():
        listed, name = line.split("  ", 1)
        files[name] = (HERE / name).read_bytes()
        if hashlib.sha256(files[name]).hexdigest() != listed:
            sys.exit(f"{name} was changed")
    return files


def read_orders(data, key):
    """The runners of each race, in the order that a file gives under `key`."""
    lines = data.decode("utf-8-sig").strip().splitlines()
    rows = map(json.loads, lines) if lines[0].startswith("{") else csv.DictReader(lines)
    orders = {}
    for row in rows:
        if row["id"] in orders:
            sys.exit(f"{row['id']} is repeated")
        names = row[key].split(">") if isinstance(row[key], str) else row[key]
        orders[row["id"]] = [name.strip() for name in names]
    return orders


def score(finishes, forecasts):
    swapped = []
    winners = []
    for race, finish in finishes.items():
        forecast = forecasts.get(race, [])
        if sorted(forecast) != sorted(finish):
            sys.exit(f"the forecast for {race} must name each of its runners once")
        pairs = combinations(forecast, 2)
        swapped.append(fmean(finish.index(ahead) > finish.index(behind) for ahead, behind in pairs))
        winners.append(forecast[0] == finish[0])
    return {"swapped": fmean(swapped), "winner": fmean(winners)}


def main(argument):
    files = sealed_files()
    races = json.loads(files["recipe.json"])["ranking"]["races"]
    finishes = read_orders(files[races], "finish")
    if finishes != read_orders(files["references/answers.jsonl"], "order"):
        sys.exit(f"the answers do not follow from {races}")
    if argument == "--check":
        print(f"The files hash as listed, and the answers follow from {races}.")
    else:
        print(json.dumps(score(finishes, read_orders(Path(argument).read_bytes(), "order"))))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
