"""`mdf labels`: a triple for each sampled paper, extracted by a model and checked by a second call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from foreseal.forecast.view import View
from foreseal.models.client import Client, connect
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.embedding import LONGEST_TEXT
from foreseal.models.prompts import CORRECTION, Prompts
from foreseal.models.server import must_fit
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.ideas.mdf.artifacts import LABELS, OPERATORS, Hindsight, Triple, used
from foreseal.protocols.papers.ideas.mdf.stages import (
    Limits,
    Made,
    StageReport,
    Workspace,
    require_valid,
    shuffled,
)
from foreseal.protocols.papers.ideas.mdf.wording import find_evidence, read_triple, snippets
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.schemas.runs import Model, Usage, as_model, model_settings
from foreseal.support import canonical, progress
from foreseal.support.dates import day_given
from foreseal.support.errors import IncompleteError, InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.support.text import encodable

PROMPTS = Prompts(__package__, "extract", "entail")

_TEXT = {"type": "string"}
_YES_OR_NO = {"type": "boolean"}
_TRIPLE = record_of(base=_TEXT, operator={"type": "string", "enum": OPERATORS}, gap=_TEXT)
_VERDICT = record_of(entailed=_YES_OR_NO, open=_YES_OR_NO)


@dataclass(frozen=True)
class _SampledPaper:
    topic: str
    paper: Paper
    history: list[Paper]


@public
def mdf_labels(
    release: StrPath,
    folder: StrPath,
    *,
    until: date | str,
    model: str | Model,
    topics: Sequence[str] = (),
    per_month: int = 20,
    allow_later_text: bool = False,
    seed: int = 0,
) -> StageReport:
    """Have a model label earlier papers in hindsight, as the first stage of training.

    Args:
        release: A release of ideas: a folder, or a Hub address.
        folder: The training folder, which all stages share.
        until: No stage sees a paper from this day on.
        model: The labelling model.
        topics: The topics to label. By default, all.
        per_month: The most papers of each topic and month.
        allow_later_text: Also train on text that is undated, or is from `until` or later.
        seed: For drawing the papers.

    Returns:
        The stage's record. A stage that is finished already is not run again.

    Raises:
        InputError: A setting is invalid, or the folder lacks an earlier stage or has other settings.
        IncompleteError: The model's server failed, or no label passed its check.
    """
    work = Workspace(release, folder)
    chosen = as_model(model)
    require_valid(seed, per_month=per_month)
    limits = Limits(PaperEvidence(work.release, allow_later_text), day_given("--until", until))
    asked = several(topics) or work.recipe.fields
    names = sorted({work.release.codebook(each).id for each in asked})
    settings = {
        "until": str(limits.until),
        "topics": names,
        "per_month": per_month,
        "exclude_revised": not allow_later_text,
        "seed": seed,
    }
    prompts = PROMPTS.hashes | CORRECTION.hashes
    plan = work.plan("labels", settings | model_settings(chosen), prompts)

    def make() -> Made:
        for name in names:
            limits.evidence.documents(name, limits.until)  # refuses undated text, for every stage
        cases = [case for name in names for case in _cases(limits, name, per_month, seed)]
        if not cases:
            raise InputError(
                f"no paper before {limits.until} has an earlier month of its topic behind it; "
                "choose a later --until"
            )
        labels = []
        results = dict.fromkeys(("kept", "unread", "not_entailed", "not_open"), 0)
        usages = []
        with (
            connect(chosen, work.journal("labels"), work.release.digest) as client,
            progress.track("Labelling", len(cases)) as advance,
        ):
            client.hold_to_one_model()
            found = client.map(lambda case: _label(client, work, case), cases)
            for case, (triple, usage) in zip(cases, found, strict=True):
                results["kept" if isinstance(triple, Triple) else triple] += 1
                if isinstance(triple, Triple):
                    month = case.paper.date.replace(day=1)
                    labels.append(Hindsight(case.topic, case.paper.id, month, triple))
                usages.append(usage)
                advance(1)
        if not labels:
            raise IncompleteError(f"no label passed its check, so nothing was written: {results}")
        papers = used(paper for case in cases for paper in (case.paper, *case.history))
        record = replace(plan, results=results, usage=Usage.total(usages), papers=papers)
        return record, {LABELS: canonical.rows(labels)}

    return work.complete(plan, make)


def _cases(limits: Limits, topic: str, per_month: int, seed: int) -> Iterator[_SampledPaper]:
    papers = limits.papers(topic)
    for month, in_month in groupby(papers, lambda paper: paper.date.replace(day=1)):
        view = View(topic, month, papers)
        if view.papers:
            for paper in shuffled(list(in_month), seed)[:per_month]:
                yield _SampledPaper(topic, paper, find_evidence(view, paper.text))


def _label(client: Client, work: Workspace, case: _SampledPaper) -> tuple[Triple | str, Usage]:
    """The triple, or why there is none."""
    talk = Dialogue(client)
    shown = {
        "topic": work.release.codebook(case.topic).name,
        "history": snippets(case.history) or "(none)",
        "paper": f"{case.paper.title}. {case.paper.abstract}"[:LONGEST_TEXT],
    }
    try:
        with must_fit("the model's context is too short for a paper"):
            triple = talk.ask([user(PROMPTS.fill("extract", **shown))], _TRIPLE, _triple_in)
            question = PROMPTS.fill("entail", triple=triple.text, **shown)
            fault = talk.ask([user(question)], _VERDICT, _fault_in)
    except NoAnswer:
        return "unread", talk.usage
    return fault or triple, talk.usage


def _triple_in(answer: dict[str, Any]) -> Triple:
    keys = (key for key in ("base", "operator", "gap") if isinstance(answer.get(key), str))
    lines = (f"{key}: {' '.join(encodable(answer[key]).split())}" for key in keys)
    triple = read_triple("\n".join(lines))
    if not triple:
        raise ValueError(f'it needs "base" and "gap" as text, and an "operator" among {OPERATORS}')
    return triple


def _fault_in(answer: dict[str, Any]) -> str | None:
    if not all(isinstance(answer.get(key), bool) for key in ("entailed", "open")):
        raise ValueError('"entailed" and "open" must each be true or false')
    return next((f"not_{key}" for key in ("entailed", "open") if not answer[key]), None)
