"""The files of a release that describe it: the card, the licence and Croissant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template

from foreseal.builders.card.croissant import croissant
from foreseal.builders.card.examples import example
from foreseal.builders.card.history import changes_section
from foreseal.builders.card.rounds import rounds_section
from foreseal.builders.card.tables import card_metadata
from foreseal.release import layout
from foreseal.release.amendments import own_files
from foreseal.release.reader import Release
from foreseal.support import canonical, markdown
from foreseal.support.text import visible

_SYNTHETIC = "**Synthetic data.** It was generated, and scores on it say nothing about the world."
_FILES = {
    layout.EVALUATOR: "The evaluator, which needs only Python",
    layout.RETIRED: "Papers that a change of rules took out of every corpus",
    f"{layout.LINEAGE}/": "The small files of each earlier version, and the record of each amendment",
    f"{layout.ROSTERS}/": "Who entered each round, with their timestamps",
}


@dataclass(frozen=True)
class Card:
    """A protocol's part of the card, as Markdown. `files` describes its own files by their paths.

    `guide` follows the example of a question, and tells how to write a submission.
    """

    about: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    sections: str = ""
    guide: str = ""


def front_matter(release: Release, card: Card) -> dict[str, bytes]:
    """Describe a release that has all its other files."""
    protocol, recipe, listed = release.protocol, release.recipe, release.sealed.hashes
    about, repository = recipe.dataset, recipe.dataset.repository or "OWNER/NAME"
    opening = (
        _SYNTHETIC * about.synthetic,
        markdown.escape(about.description),
        f"Its home is <{about.homepage}>." if about.homepage else "",
        card.about,
        markdown.table(
            ("Scope", "Questions"), ((n, len(ids)) for n, ids in release.scopes.items())
        ),
        f"A scope is a named set of questions. `{protocol.default_scope}` is the default.",
    )
    body = (
        changes_section(release),
        example(release),
        card.guide,
        f"This benchmark ranks entries by {markdown.escape(about.rank_by)}."
        if about.rank_by
        else "",
        _scoring(release),
        rounds_section(release),
        card.sections,
    )
    notices = [name for name in protocol.notices if name in listed]
    text = template(
        "card.md",
        metadata=card_metadata(protocol, recipe, listed),
        title=markdown.escape(f"{about.name} {about.version}"),
        body="\n\n".join(each.strip() for each in (*opening, *body) if each),
        files=_file_rows(release, card),
        repository=repository,
        tool_version=release.dataset.tool_version,
        license=markdown.escape(about.license),
        terms=" and ".join(f"`{name}`" for name in (layout.LICENSE, *notices)),
        citation=f"\n## Citation\n\n{markdown.fenced(about.citation)}\n" if about.citation else "",
    )
    terms = template("license.txt", name=visible(about.name), license=about.license)
    return {
        layout.CARD: text.encode(),
        layout.CROISSANT: canonical.document(croissant(protocol, recipe, release.dataset.files)),
        layout.LICENSE: terms.encode(),
    }


def template(file: str, package: str = __package__, /, **values: object) -> str:
    """A file of a package's `templates/`, filled in."""
    return Template(template_text(file, package)).substitute(values)


def template_text(file: str, package: str) -> str:
    return (files(package) / "templates" / file).read_text(encoding="utf-8")


def _scoring(release: Release) -> str:
    flags = release.protocol.scoring_flags
    alone = template("score-alone.md", flags=flags) if release.dataset.evaluator else ""
    return template("score.md", alone=alone, flags=flags, tool_version=release.dataset.tool_version)


def _file_rows(release: Release, card: Card) -> str:
    listed = release.sealed.hashes
    present = {
        path: what for path, what in _FILES.items() if any(n.startswith(path) for n in listed)
    }
    rows = [f"| `{path}` | {what} |\n" for path, what in {**card.files, **present}.items()]
    rows += [
        f"| {markdown.escape(name)} | The maintainer's own |\n"
        for name in sorted(own_files(release))
    ]
    return "".join(rows)
