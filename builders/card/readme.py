"""The files of a release that describe it: the card, the licence and Croissant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template
from typing import Any

from foreseal.builders.card.croissant import croissant
from foreseal.builders.card.tables import card_metadata
from foreseal.release import layout
from foreseal.schemas.manifests import Dataset
from foreseal.schemas.periods import spell_time
from foreseal.schemas.protocol import Protocol
from foreseal.schemas.recipe import Recipe, Scopes
from foreseal.schemas.rounds import round_scope
from foreseal.support import canonical, markdown

_SYNTHETIC = "**Synthetic data.** It was generated, and scores on it say nothing about the world."


@dataclass(frozen=True)
class Card:
    """A protocol's part of the card, as Markdown. `files` describes its own files by their paths."""

    about: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    sections: str = ""


def front_matter(
    protocol: Protocol[Any],
    recipe: Recipe,
    dataset: Dataset,
    card: Card,
    scopes: Scopes,
    answered: set[str],
) -> dict[str, bytes]:
    about = recipe.dataset
    opening = [_SYNTHETIC * about.synthetic, markdown.escape(about.description), card.about]
    overview = [
        markdown.table(("Scope", "Questions"), ((name, len(ids)) for name, ids in scopes.items())),
        _rounds(recipe, scopes, answered),
    ]
    text = template(
        "card.md",
        metadata=card_metadata(protocol, recipe, dataset.files),
        title=markdown.escape(f"{about.name} {about.version}"),
        opening="\n\n".join(each.strip() for each in (*opening, *overview) if each),
        files="".join(f"| `{path}` | {content} |\n" for path, content in card.files.items()),
        sections=f"{card.sections.strip()}\n\n".lstrip(),
        license=markdown.escape(about.license),
        terms=" and ".join(f"`{name}`" for name in (layout.LICENSE, *protocol.notices[:1])),
        citation=f"\n## Citation\n\n{markdown.fenced(about.citation)}\n" if about.citation else "",
    )
    return {
        layout.CARD: text.encode(),
        layout.CROISSANT: canonical.document(croissant(protocol, recipe, dataset.files)),
        layout.LICENSE: template("license.txt", name=about.name, license=about.license).encode(),
    }


def template(file: str, package: str = __package__, /, **values: object) -> str:
    """A file of a package's `templates/`, filled in."""
    return Template((files(package) / "templates" / file).read_text(encoding="utf-8")).substitute(
        values
    )


def _rounds(recipe: Recipe, scopes: Scopes, answered: set[str]) -> str:
    def state(name: str) -> str:
        ids = scopes.get(round_scope(name), ())
        return (
            "unresolved"
            if answered.isdisjoint(ids)
            else "resolved"
            if answered.issuperset(ids)
            else "partly resolved"
        )

    rows = [
        (name, state(name), spell_time(each.deadline), spell_time(each.closes))
        for name, each in recipe.rounds.items()
    ]
    return markdown.table(("Round", "State", "Deadline", "Roster closes"), rows) if rows else ""
