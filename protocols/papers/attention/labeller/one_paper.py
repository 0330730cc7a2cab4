"""A model proposes a paper's directions from the codebook, and a second call confirms them."""

import json
from collections.abc import Sequence
from typing import Any

from foreseal.models.budget import rough_tokens
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.prompts import CORRECTION, Prompts
from foreseal.models.server import Overflow
from foreseal.protocols.papers.corpus.memberships import CODEBOOKS
from foreseal.protocols.papers.rules.calibration_fit import codebooks_hash
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.recipe import Codebook, Direction, Labeller, PaperRecipe
from foreseal.schemas.runs import Estimate, Model, Usage
from foreseal.support.errors import excerpt

PROMPTS = Prompts(__package__, "propose", "confirm")
UNSET = "the server's own"


def labeller(model: Model, recipe: PaperRecipe, usage: Usage) -> Labeller:
    """All that decides a label. A round holds its later labels to this very record."""
    prompts = PROMPTS.hashes | CORRECTION.hashes
    hashes = {f"prompt_{name}": hash for name, hash in prompts.items()}
    temperature = UNSET if "temperature" in usage.dropped else f"{model.temperature or 0:g}"
    details = {"served": ", ".join(usage.served), "temperature": temperature}
    if model.extra:
        details["extra"] = json.dumps(model.extra, ensure_ascii=False)
    return Labeller("model", model.name, details | {CODEBOOKS: codebooks_hash(recipe)} | hashes)


def label_paper(talk: Dialogue, paper: Paper, codebook: Codebook) -> tuple[str, ...] | None:
    """The confirmed directions, or None if the model gave no valid reply."""
    directions: Sequence[Direction] = codebook.directions
    try:
        for step in ("propose", "confirm"):
            if directions:
                directions = _choose(talk, _prompt(step, paper, codebook, directions), directions)
    except (NoAnswer, Overflow):
        return None
    return tuple(sorted(direction.id for direction in directions))


def estimate(paper: Paper, codebook: Codebook, model: Model) -> Estimate:
    tokens = rough_tokens(_prompt("propose", paper, codebook, codebook.directions))
    return Estimate(1, 2, tokens, 2 * tokens, 2 * model.reply_tokens)


def _prompt(step: str, paper: Paper, codebook: Codebook, directions: Sequence[Direction]) -> str:
    listed = "\n".join(f"- {each.id}: {each.name}. {each.scope}" for each in directions)
    return PROMPTS.fill(
        step, field=codebook.name, directions=listed, title=paper.title, abstract=paper.abstract
    )


def _choose(talk: Dialogue, prompt: str, offered: Sequence[Direction]) -> list[Direction]:
    ids = [each.id for each in offered]

    def check(answer: dict[str, Any]) -> list[Direction]:
        chosen = answer.get("directions")
        if not isinstance(chosen, list) or not all(each in ids for each in chosen):
            raise ValueError(
                f'"directions" must be a list from {", ".join(ids)}, not {excerpt(chosen)}'
            )
        return [each for each in offered if each.id in chosen]

    choice = {"type": "array", "items": {"type": "string", "enum": ids}, "maxItems": len(ids)}
    return talk.ask([user(prompt)], record_of(directions=choice), check)
