"""Synthetic papers and a recipe for them, from a seeded generator."""

import json
import math
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from random import Random

from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.periods import shift, window
from foreseal.support import canonical
from foreseal.support.atomic import write_files

_FIELDS = {
    "baking": ("sourdough", "pastry", "flatbread", "biscuits"),
    "boats": ("canoes", "ferries", "rafts", "yachts"),
    "clocks": ("pendulums", "sundials", "springs", "quartz"),
    "gardens": ("compost", "grafting", "hedges", "ponds"),
    "kites": ("tails", "spars", "bridles", "reels"),
    "maps": ("contours", "legends", "projections", "tides"),
    "pottery": ("glazes", "kilns", "slips", "wheels"),
    "weaving": ("looms", "dyes", "tapestry", "twill"),
}
_PAPERS_PER_HALF_YEAR = 200
_PERIODS = 3
_HISTORY = 3


def write_inputs(folder: Path, round: str) -> Path:
    """Write a recipe with an open round, and papers that run to the end of that round."""
    half_years = [shift(round, step) for step in range(-_PERIODS - _HISTORY, 1)]
    recipe = f"""\
[dataset]
name = "synthetic-demo"
version = "1"
license = "cc0-1.0"
description = "Generated papers about crafts, for trying Foreseal."
synthetic = true

[corpus]
sources = ["papers.jsonl"]
from = {window(half_years[0]).start}
until = {window(round).start}

[attention]
codebooks = ["codebooks/*.toml"]
periods = {json.dumps(half_years[_HISTORY:])}
tasks = ["trend", "comparison", "shares"]

[rounds.{round}]
"""
    files = {f"codebooks/{field}.toml": _codebook(field).encode() for field in _FIELDS}
    files |= {"recipe.toml": recipe.encode(), "papers.jsonl": canonical.rows(_papers(half_years))}
    write_files(folder, files)
    return folder / "recipe.toml"


def _codebook(field: str) -> str:
    return f'id = "{field}"\nname = "{field.title()}"\nterms = ["{field}"]\n' + "".join(
        f'\n[[directions]]\nid = "{name}"\nname = "{name.title()}"\n'
        f'scope = "Work on {name}."\nterms = ["{name}"]\n'
        for name in _FIELDS[field]
    )


def _papers(half_years: list[str]) -> Iterator[Paper]:
    for field, directions in _FIELDS.items():
        random = Random(field)
        # Each direction drifts steadily, so that there is something to forecast.
        drifts = [random.uniform(-0.4, 0.4) for _ in directions]
        for step, period in enumerate(half_years):
            weights = [math.exp(drift * (step - _HISTORY)) for drift in drifts]
            for number in range(_PAPERS_PER_HALF_YEAR):
                topics = random.choices(directions, weights, k=1 + (random.random() < 0.2))
                day = window(period).start + timedelta(days=int(random.random() * 181))
                yield Paper(
                    id=f"synthetic-{field}-{period}-{number:03}",
                    date=day,
                    title=f"Synthetic study of {topics[0]}",
                    abstract=f"A generated abstract on {field}. It examines {' and '.join(topics)}.",
                    categories=("synthetic",),
                    text_date=day,
                )
