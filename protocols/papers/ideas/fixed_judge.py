"""A round that sets `judge_key` fixes its judge's prompts and settings, and carries those prompts."""

from collections.abc import Iterator

from msgspec import convert
from msgspec.structs import replace

from foreseal.release.checksums import sha256
from foreseal.release.reader import Release
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Recipe, Round
from foreseal.schemas.runs import Model, as_model, model_settings
from foreseal.support.errors import InputError

FOLDER = "prompts/"
OPEN_SETTINGS = ("reply_tokens", "extra")


def fixed(round: Round) -> Round:
    """The round with this version's prompts, and its settings in full. Raises ValueError."""
    if not round.judge_key or not round.judge:
        return round
    given = round.judge_settings or {}
    unknown = given.keys() - {*OPEN_SETTINGS, "model", "temperature"}
    if unknown or given.get("temperature"):
        name = min(unknown, default="temperature")
        raise ValueError(f"judge_settings takes {' and '.join(OPEN_SETTINGS)}, and not {name}")
    chosen = {key: given[key] for key in OPEN_SETTINGS if key in given}
    try:
        model = as_model(convert({"name": round.judge, "temperature": 0.0, **chosen}, Model))
    except InputError as error:
        raise ValueError(f"judge_settings: {error}") from None
    prompts = {name: sha256(text) for name, text in our_prompts().items()}
    return replace(round, judge_prompts=prompts, judge_settings=model_settings(model))


def prompt_files(recipe: Recipe) -> dict[str, str]:
    """The hash of each prompt that a round fixes, by its file."""
    hashes = {
        each for round in recipe.rounds.values() for each in (round.judge_prompts or {}).values()
    }
    return {f"{FOLDER}{each}.txt": each for each in sorted(hashes)}


def check_prompts(release: Release, recipe: Recipe) -> Iterator[Finding]:
    for name, hash in prompt_files(recipe).items():
        if release.sealed.hashes.get(name, hash) != hash:
            yield Finding("derivation", name, "it is not the prompt that its round fixed")


def our_prompts() -> dict[str, bytes]:
    from foreseal.models.prompts import CORRECTION
    from foreseal.protocols.papers.ideas.judge.prompts import PROMPTS

    return {name: text.encode() for name, text in (PROMPTS.texts | CORRECTION.texts).items()}
