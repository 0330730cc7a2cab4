"""The demo's question set, from its tables to a score on answers that were withheld."""

import random
from pathlib import Path
from typing import Any

from foreseal.builders.build import build
from foreseal.builders.report import BuildReport
from foreseal.evaluate.score import ScoreReport, score
from foreseal.schemas.base import Record
from foreseal.support import canonical
from foreseal.support.atomic import write_files
from foreseal.verify.report import VerifyReport
from foreseal.verify.steps import verify
from foreseal.workflows.rounds.resolve import resolve

_DAYS = 40
_RECIPE = b"""[dataset]
name = "demo-weather"
version = "1"
license = "cc0-1.0"
synthetic = true

[questions]
sources = ["questions.jsonl"]
quantiles = [0.1, 0.5, 0.9]
withhold = ["test"]
"""


class DemoQuestions(Record, frozen=True):
    """`build` withholds some answers. `verify` and `score` are on the release that reveals them."""

    build: BuildReport
    verify: VerifyReport
    score: ScoreReport


def play_questions(root: Path) -> DemoQuestions:
    release, private, revealed = root / "release", root / "private", root / "revealed"
    questions, forecasts = zip(*_weather(), strict=True)
    files = {"questions.jsonl": canonical.rows(questions), "recipe.toml": _RECIPE}
    write_files(root, files | {"forecast.jsonl": canonical.rows(forecasts)})
    built = build(root / "recipe.toml", release, private=private)
    resolve(release, revealed, version="2", private=private)
    scored = score(revealed, root / "forecast.jsonl", scope="test")
    return DemoQuestions(built, verify(revealed), scored)


def _weather() -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Made-up questions with their answers, each with a forecast that knows the true odds."""
    draw, rows = random.Random(0), []
    for day in range(1, _DAYS + 1):
        chance, mean = draw.choice((0.05, 0.2, 0.8, 0.95)), draw.randint(5, 25)
        rain = {"type": "binary", "text": f"Will it rain on day {day}?"}
        heat = {"type": "number", "text": f"How warm will day {day} be, in degrees Celsius?"}
        spread = {"0.1": mean - 2.6, "0.5": mean, "0.9": mean + 2.6}
        shared = {"group": f"day-{day}", "scopes": ["dev" if day <= _DAYS // 4 else "test"]}
        for id, question, answer, forecast in (
            (f"rain-{day}", rain, draw.random() < chance, {"p": chance}),
            (f"heat-{day}", heat, round(draw.gauss(mean, 2), 1), {"quantiles": spread}),
        ):
            rows.append(
                ({"id": id, **question, **shared, "answer": answer}, {"id": id, **forecast})
            )
    return rows
