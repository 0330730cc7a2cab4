"""The files of a release that are meant for people: the card, licence, notice and Croissant."""

from collections.abc import Sequence
from importlib.resources import files
from string import Template

from foreseal.builders.card.croissant import croissant
from foreseal.builders.card.quality import quality_section
from foreseal.builders.card.tables import card_metadata, tables
from foreseal.builders.corpus.census import Census
from foreseal.builders.protocols import protocol_of
from foreseal.builders.report import Quality
from foreseal.protocols.attention.records import Answer
from foreseal.protocols.ideas.records import Targets
from foreseal.release import layout
from foreseal.schemas.manifests import Dataset, Scopes
from foreseal.schemas.periods import spell_time
from foreseal.schemas.recipe import Recipe
from foreseal.schemas.submission import Asked
from foreseal.support import canonical, markdown

_SYNTHETIC = (
    "**Synthetic data.** These papers were generated. Scores on them say nothing about research."
)


def front_matter(
    recipe: Recipe,
    dataset: Dataset,
    census: Census,
    questions: Sequence[Asked],
    answers: Sequence[Answer | Targets],
    scopes: Scopes,
    quality: Quality,
) -> dict[str, bytes]:
    about = recipe.dataset
    scored = [answer for answer in answers if not answer.unscored]
    decisive = sum(getattr(answer, "decisive", False) for answer in scored)
    opening = [_SYNTHETIC if about.synthetic else "", markdown.escape(about.description)]
    card = _fill(
        "card.md",
        metadata=card_metadata(recipe, tables(recipe, census, len(questions), len(answers))),
        title=markdown.escape(f"{about.name} {about.version}"),
        opening="".join(f"{paragraph}\n\n" for paragraph in opening if paragraph),
        about=_fill(
            f"../../../protocols/{recipe.protocol}/templates/about.md", decisive=f"{decisive:,}"
        ),
        start=recipe.corpus.start,
        until=recipe.corpus.until,
        counts=markdown.table(
            ("Fields", "Distinct papers", "Corpus records", "Questions", "Scored"),
            [
                (
                    len(recipe.fields),
                    census.papers,
                    census.records.total(),
                    len(questions),
                    len(scored),
                )
            ],
        ),
        scopes=markdown.table(
            ("Scope", "Questions"), ((name, len(ids)) for name, ids in scopes.items())
        ),
        rounds=_rounds(recipe),
        quality=quality_section(quality),
        labels=f" {_labels(recipe)}" if protocol_of(recipe).has_directions else "",
        license=markdown.escape(about.license),
        citation=f"\n## Citation\n\n{markdown.fenced(about.citation)}\n" if about.citation else "",
    )
    return {
        layout.CARD: card.encode(),
        layout.CROISSANT: canonical.document(croissant(recipe, dataset)),
        layout.LICENSE: _fill("license.txt", name=about.name, license=about.license).encode(),
        layout.NOTICE: _fill("synthetic-notice.md" if about.synthetic else "notice.md").encode(),
    }


def _fill(template: str, **values: object) -> str:
    text = (files(__package__) / "templates" / template).read_text(encoding="utf-8")
    return Template(text).substitute(values)


def _rounds(recipe: Recipe) -> str:
    if not recipe.rounds:
        return ""
    rows = (
        (
            period,
            "resolved" if recipe.has_ended(period) else "unresolved",
            spell_time(round.deadline),
            spell_time(round.closes),
        )
        for period, round in recipe.rounds.items()
    )
    return markdown.table(("Round", "State", "Deadline", "Roster closes"), rows) + "\n\n"


def _labels(recipe: Recipe) -> str:
    if recipe.labels == "derived":
        return (
            "A paper's directions were **derived** by term rules, which `recipe.json` holds in full "
            "and `foreseal verify` applies again. A term match is not a judgment of what a paper is "
            "about."
        )
    origin = "The release does not record who or what made them."
    if labeller := recipe.labeller:
        how = {"model": "model-labelled, by", "people": "labelled by people:", "other": "made by"}
        origin = f"They are {how[labeller.kind]} {markdown.escape(labeller.name)}."
    return (
        f"A paper's directions were imported, so they are **asserted**. {origin} `foreseal verify` "
        "checks that the answers follow from them, but cannot derive them."
    )
