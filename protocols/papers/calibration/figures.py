"""What a calibration says, in figures and in words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from foreseal.builders.documents import Document
from foreseal.protocols.papers.rules.calibrations import Calibration
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.schemas.base import Record
from foreseal.schemas.manifests import too_new
from foreseal.support import markdown, stratified
from foreseal.support.errors import IncompleteError
from foreseal.support.stratified import Guesses, exactly
from foreseal.support.wording import counted


class Figure(Record, frozen=True):
    """An estimate for all pairs, not only those drawn, with its 95% interval."""

    estimate: float
    interval: tuple[float, float]


class Meaning(NamedTuple):
    label: str
    spelling: str = ".0%"


MEANINGS = {
    "precision": Meaning("precision"),
    "recall": Meaning("recall"),
    "agreement": Meaning("agreement on whether a pair matches"),
    "kappa": Meaning("kappa", ".2f"),
    "same_problem": Meaning("the same rating of the problem"),
    "same_method": Meaning("the same rating of the method"),
    "same_specificity": Meaning("the same rating of specificity"),
    "within_ten": Meaning("share of all matches that lie within the top ten"),
    "beyond_ten": Meaning("matches beyond the top ten, for each idea", ".2f"),
    "similar_beyond_ten": Meaning("those of them among the ten most alike in wording", ".2f"),
}
_SUBJECTS = {"fields": "The fields", "directions": "The directions", "judge": "The judge"}
_WHOSE = {
    "people": "labels by people:",
    "model": "model-labelled answers, by",
    "other": "labels made by",
}


def read_calibration(path: Path) -> Calibration:
    document = Document.read(path)
    if reason := too_new(document.data):
        raise IncompleteError(f"{path}: {reason}")
    return document.convert("calibration", Calibration)


def figures(calibration: Calibration) -> dict[str, Figure]:
    """The figures by their keys in MEANINGS. One that the sample cannot give is left out."""
    found = ((name, stratified.ratio(*parts)) for name, parts in _ratios(calibration).items())
    return {name: Figure(*figure) for name, figure in found if figure}


def _ratios(calibration: Calibration) -> dict[str, tuple[Guesses, Guesses]]:
    sampler = stratified.Strata()
    strata = sorted(calibration.strata.items())
    pairs: dict[str, Guesses] = defaultdict(lambda: exactly(0))
    yes: dict[str, Guesses] = defaultdict(lambda: exactly(0))
    for name, each in strata:
        pairs[name] = exactly(each.pairs)
        yes[name] = sampler.total(each.pairs, each.answered, each.yes)
    found = yes["accepted"]
    missed = yes["rejected"] + yes["uncovered"]
    ratios = {"precision": (found, pairs["accepted"]), "recall": (found, found + missed)}
    if calibration.subject != "judge":
        return ratios
    wrong = pairs["accepted"] - found
    spared = pairs["rejected"] - missed
    judged = pairs["accepted"] + pairs["rejected"]
    matches = found + missed
    ratios["agreement"] = found + spared, judged
    room = pairs["accepted"] * (wrong + spared) + matches * pairs["rejected"]
    ratios["kappa"] = 2 * (found * spared - wrong * missed), room
    for scale in ("problem", "method", "specificity"):
        same = (
            sampler.total(e.pairs, e.answered, e.same[scale]) for _, e in strata if scale in e.same
        )
        rated = sum(each.pairs for _, each in strata if scale in each.same)
        ratios[f"same_{scale}"] = sum(same, exactly(0)), exactly(rated)
    beyond = yes["similar"] + yes["remote"]
    ideas = exactly(calibration.ideas)
    ratios["within_ten"] = matches, matches + beyond
    return ratios | {"beyond_ten": (beyond, ideas), "similar_beyond_ten": (yes["similar"], ideas)}


def origin(calibration: Calibration) -> str:
    """What was checked, against whose labels, on how many pairs."""
    drawn = sum(each.drawn for each in calibration.strata.values())
    answered = sum(each.answered for each in calibration.strata.values())
    blank = f", of which {answered:,} got an answer" if answered < drawn else ""
    return (
        f"{_SUBJECTS[calibration.subject]}, checked against {_WHOSE[calibration.kind]} "
        f"{calibration.by} ({counted(drawn, 'sampled pair')}{blank})"
    )


def spelled(found: Mapping[str, Figure]) -> Iterator[tuple[str, str, str]]:
    """Each figure's label, estimate and interval."""
    for name, figure in found.items():
        label, spelling = MEANINGS[name]
        low, high = (format(bound, spelling) for bound in figure.interval)
        yield label, format(figure.estimate, spelling), f"{low} to {high}"


def summary(calibration: Calibration) -> str:
    """A calibration in plain sentences, for a page or a report."""
    chief = ("precision", "recall", "kappa", "within_ten")
    found = {name: figure for name, figure in figures(calibration).items() if name in chief}
    said = "; ".join(f"{label} {value} ({span})" for label, value, span in spelled(found))
    return (
        f"{origin(calibration)}: {said or 'no figure'}. The intervals are 95%, and the answers are "
        "taken on trust."
    )


def card_section(recipe: PaperRecipe) -> str:
    """Markdown on a release's calibrations, or nothing."""
    parts = []
    for each in recipe.calibrations:
        parts.append(markdown.escape(origin(each)) + ":")
        parts.append(markdown.table(("Figure", "Estimate", "95% interval"), spelled(figures(each))))
    if parts:
        parts.append(
            "Precision is the share of the labels that were confirmed. Recall is the share of the right "
            "labels that were given, among the papers of the release that was sampled. The answers are "
            "the maintainer's report: `foreseal verify` checks only that they are about these labels."
        )
    return "\n\n".join(parts)
