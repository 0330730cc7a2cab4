"""A synthetic forecast hub: number questions, and entries of unequal skill that skip a few."""

import json
from pathlib import Path

import numpy as np
from scipy.stats import norm

from foreseal.support import canonical

ENTRIES, QUESTIONS, PLACES = 50, 5_000, 50
LEVELS = [0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99]


def write_hub(
    folder: Path, questions: int = QUESTIONS, entries: int = ENTRIES, levels: list[float] = LEVELS
) -> tuple[Path, list[Path]]:
    """The recipe, and a file for each entry."""
    folder.mkdir(parents=True)
    random, ids = np.random.default_rng(0), [f"q{number:07}" for number in range(questions)]
    means = random.lognormal(5, 1, questions)
    outcomes = (means * random.normal(1, 0.2, questions)).round().tolist()
    rows = (
        {
            "id": id,
            "type": "number",
            "text": f"How many in {id}?",
            "group": f"g{n % PLACES}",
            "answer": y,
        }
        for n, (id, y) in enumerate(zip(ids, outcomes, strict=True))
    )
    (folder / "questions.jsonl").write_bytes(canonical.rows(rows))
    (folder / "recipe.toml").write_text(
        '[dataset]\nname = "synthetic-hub"\nversion = "1"\nlicense = "cc0-1.0"\nsynthetic = true\n'
        'rank_by = "relative_skill"\n'
        f'[questions]\nsources = ["questions.jsonl"]\nquantiles = {json.dumps(levels)}\noptional = true\n'
    )
    paths, names = (
        [folder / f"team-{number:02}.jsonl" for number in range(entries)],
        list(map(str, levels)),
    )
    for number, path in enumerate(paths):
        centres = means * random.normal(1, 0.05 + number / 200, questions)
        quantiles = (centres[:, None] + 0.2 * means[:, None] * norm.ppf(levels)).round(2)
        answered = np.flatnonzero(random.random(questions) < 0.95)
        path.write_bytes(
            canonical.rows(
                {"id": ids[n], "quantiles": dict(zip(names, quantiles[n].tolist(), strict=True))}
                for n in answered
            )
        )
    return folder / "recipe.toml", paths


def require_same_figures(page: Path, theirs: dict[str, dict[str, float]]) -> None:
    standings = json.loads((page / "results.json").read_bytes())["overall"][0]["standings"]
    assert len(standings) == len(theirs)
    for each in standings:
        ours = {name: score["value"] for name, score in each["scores"].items()} | each
        for name in ("wis", "ae_median", "relative_skill"):
            np.testing.assert_allclose(ours[name], theirs[each["name"]][name], rtol=1e-9)
