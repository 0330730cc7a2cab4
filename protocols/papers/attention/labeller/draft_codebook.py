"""A model's draft of a codebook, from papers before the first cutoff."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from foreseal.builders.documents import Document
from foreseal.builders.starters import require_new
from foreseal.models.client import connect
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.prompts import Prompts
from foreseal.models.server import Overflow
from foreseal.protocols.papers.corpus.intake import Inputs, fill, named_sources, require_papers
from foreseal.protocols.papers.corpus.recipes import read_recipe
from foreseal.protocols.papers.corpus.sorting import in_any_field
from foreseal.protocols.papers.corpus.spool import open_spool
from foreseal.protocols.papers.rules.paper import Paper, normal_text
from foreseal.protocols.papers.rules.recipe import Codebook, Direction, PaperRecipe
from foreseal.protocols.papers.rules.terms import TermRules
from foreseal.release.checksums import sha256
from foreseal.release.folder import worker_count
from foreseal.schemas.base import NAME_PATTERN, NAME_RULE
from foreseal.schemas.runs import Model
from foreseal.schemas.times import Window
from foreseal.support.atomic import write_file
from foreseal.support.errors import IncompleteError, InputError, warn
from foreseal.support.file_names import reserved_problem
from foreseal.support.paths import StrPath
from foreseal.support.tokens import tokens

PROMPTS = Prompts(__package__, "draft")

_SAMPLE = 60
_SNIPPET = 160
_TEXT = {"type": "string", "maxLength": 200}
_TERMS = {"type": "array", "items": _TEXT, "minItems": 1, "maxItems": 6}
_SCHEMA = record_of(
    directions={
        "type": "array",
        "items": record_of(name=_TEXT, scope=_TEXT, terms=_TERMS),
        "minItems": 2,
        "maxItems": 8,
    }
)


class _Proposal(msgspec.Struct):
    name: str
    scope: str
    terms: list[str]


def write_draft(
    folder: Path, id: str, terms: tuple[str, ...], sources: Sequence[StrPath], model: Model
) -> Path:
    words = re.sub("[-_]", " ", id)
    if not re.fullmatch(NAME_PATTERN, id) or not all(map(tokens, terms or [words])):
        raise InputError(f"a field's id must be {NAME_RULE}, and each term needs a letter or digit")
    if problem := reserved_problem(id):
        raise InputError(problem)
    path = folder / "codebooks" / f"{id}.toml"
    require_new([path])
    authored = read_recipe(Document.read(folder / "recipe.toml"), "derived")
    located = named_sources(sources) if sources else authored.located_sources()
    inputs = Inputs(located, authored.columns, None, False, worker_count(None), authored.encoding)
    field = Codebook(id=id, name=words.capitalize(), terms=terms or (words,), directions=())
    write_file(path, _draft(field, authored.recipe, inputs, model, folder / ".drafts").encode())
    return path


def _draft(field: Codebook, recipe: PaperRecipe, inputs: Inputs, model: Model, folder: Path) -> str:
    """The TOML of `field`, which has its terms but no directions yet."""
    papers = _papers(field, recipe, inputs)
    sample = sorted(papers, key=lambda paper: sha256(paper.id.encode()))[:_SAMPLE]
    with connect(model, folder, field.id) as client:
        directions = _ask(Dialogue(client), field, sample)
    rules = TermRules([msgspec.structs.replace(field, directions=directions)])
    matched = Counter(
        id for placed in rules.place([paper.text for paper in papers]) for id in placed[field.id]
    )
    lines = [
        f"# A draft by the model {_toml(model.name)}, from {len(sample)} papers before the first cutoff.",
        "# Nobody has checked it. Edit it before you build.",
        "",
        *_entries(field, "id", "name", "terms"),
    ]
    for each in directions:
        lines += [
            "",
            f"# Its terms match {matched[each.id]:,} of those {len(papers):,} papers.",
            "[[directions]]",
            *_entries(each, "id", "name", "scope", "terms"),
        ]
    return "\n".join(lines) + "\n"


def _papers(field: Codebook, recipe: PaperRecipe, inputs: Inputs) -> list[Paper]:
    cutoff = min(recipe.window(recipe.periods[0]).start, recipe.corpus.until)
    before = Window(recipe.corpus.start, cutoff)
    with TemporaryDirectory() as scratch, open_spool(Path(scratch)) as spool:
        for warning in fill(spool, recipe, before, inputs):
            warn(warning)
        found = in_any_field(recipe.corpus, [field], spool, before)
        papers = [paper for paper, _ in found if not paper.is_revised_since(cutoff)]
        require_papers(spool, before, len(papers))
    return papers


def _ask(talk: Dialogue, field: Codebook, sample: Sequence[Paper]) -> tuple[Direction, ...]:
    while True:
        listed = "\n".join(f"- {paper.title}. {paper.abstract[:_SNIPPET]}" for paper in sample)
        prompt = PROMPTS.fill("draft", field=field.name, papers=listed)
        try:
            return talk.ask([user(prompt)], _SCHEMA, _directions)
        except (NoAnswer, Overflow) as error:
            if isinstance(error, NoAnswer) or len(sample) < 8:
                raise IncompleteError(
                    f"the model gave no usable draft: {error}; try another model, or another --temperature"
                ) from None
            sample = sample[: len(sample) // 2]


def _directions(answer: dict[str, Any]) -> tuple[Direction, ...]:
    directions = {}
    for each in msgspec.convert(answer.get("directions"), list[_Proposal]):
        id = b"-".join(tokens(each.name)).decode()[:60]
        terms = tuple(dict.fromkeys(_line(term) for term in each.terms if tokens(term)))
        if id and terms:
            directions[id] = Direction(id, _line(each.name), _line(each.scope), terms)
    if len(directions) < 2:
        raise ValueError("it needs at least two directions with different names, each with a term")
    return tuple(directions.values())


def _line(text: str) -> str:
    return normal_text(re.sub("[\0-\x1f\x7f\ud800-\udfff]", " ", text))


def _entries(record: object, *keys: str) -> list[str]:
    return [f"{key} = {_toml(getattr(record, key))}" for key in keys]


def _toml(value: object) -> str:
    # For text without control characters, JSON is TOML.
    return json.dumps(value, ensure_ascii=False)
