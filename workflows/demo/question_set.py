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
    """The reports on the demo's question set.

    `build` withholds some answers. `verify` and `score` are on the release that reveals them.
    """

    build: BuildReport
    verify: VerifyReport
    score: ScoreReport


def play_questions(root: Path) -> DemoQuestions:
    release = root / "release"
    private = root / "private"
    revealed = root / "revealed"
    questions, forecasts = _weather()
    files = {
        "recipe.toml": _RECIPE,
        "questions.jsonl": canonical.rows(questions),
        "forecast.jsonl": canonical.rows(forecasts),
    }
    write_files(root, files)
    built = build(root / "recipe.toml", release, private=private)
    resolve(release, revealed, version="2", private=private)
    scored = score(revealed, root / "forecast.jsonl", scope="test")
    return DemoQuestions(built, verify(revealed), scored)


def _weather() -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Made-up questions with their answers, and forecasts that know the true odds."""
    draw = random.Random(0)
    questions: list[dict[str, Any]] = []
    forecasts: list[dict[str, Any]] = []
    for day in range(1, _DAYS + 1):
        chance = draw.choice((0.05, 0.2, 0.8, 0.95))
        mean = draw.randint(5, 25)
        shared = {"group": f"day-{day}", "scopes": ["dev" if day <= _DAYS // 4 else "test"]}

        rain = {"id": f"rain-{day}", "type": "binary", "text": f"Will it rain on day {day}?"}
        questions.append({**rain, **shared, "answer": draw.random() < chance})
        forecasts.append({"id": rain["id"], "p": chance})

        text = f"How warm will day {day} be, in degrees Celsius?"
        heat = {"id": f"heat-{day}", "type": "number", "text": text}
        questions.append({**heat, **shared, "answer": round(draw.gauss(mean, 2), 1)})
        quantiles = {"0.1": mean - 2.6, "0.5": mean, "0.9": mean + 2.6}
        forecasts.append({"id": heat["id"], "quantiles": quantiles})
    return questions, forecasts
