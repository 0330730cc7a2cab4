"""What the card says of a release's papers: how many there are, their labels and their quality."""

from collections.abc import Iterator

from foreseal.builders.draft import Card
from foreseal.protocols.papers.calibration.figures import card_section
from foreseal.protocols.papers.corpus.quality import THIN
from foreseal.protocols.papers.reports import Quality
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import Census, notice_files
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.support import markdown
from foreseal.support.templates import template

_LISTED = 100  # fields
_CUTOFF_HEADER = (
    "Cutoff",
    "Papers before it",
    "With text from on or after it",
    "With text of unknown date",
    "Not yet announced",
)
_FILES = {
    "corpora/": "Each field's papers, sorted by date and id. Fields overlap",
    "memberships/": "The directions of each paper that has any",
    "codebooks/": "The names and scopes of the directions",
}


def paper_card(
    own: Card, recipe: PaperRecipe, census: Census, quality: Quality, questions: int, scored: int
) -> Card:
    """A protocol's `own` part of the card, with what every release of papers adds."""
    corpus = recipe.corpus
    dates = (
        f"Its papers were first submitted from {corpus.start} up to before {corpus.until} (UTC)."
    )
    counts = markdown.table(
        ("Fields", "Distinct papers", "Corpus records", "Questions", "Scored"),
        [(len(recipe.fields), census.papers, census.records.total(), questions, scored)],
    )
    labels = f" {_labels(recipe)}" if recipe.has_directions else ""
    if measured := card_section(recipe):
        labels += f"\n\n{measured.strip()}"
    sections = template(
        "papers.md",
        "foreseal.protocols.papers",
        fields=_fields(recipe),
        labels=labels,
        quality="\n\n".join(_paragraphs(quality)),
    )
    return Card(
        f"{own.about.strip()}\n\n{dates}\n\n{counts}",
        _FILES,
        sections,
        own.guide,
        own.scoring_flags,
    )


def notices(recipe: PaperRecipe, census: Census) -> dict[str, bytes]:
    """The notices that these papers call for, by their file names."""
    texts = {}
    if paper_layout.NOTICE in notice_files(recipe, census):
        name = "synthetic-notice.md" if recipe.dataset.synthetic else "notice.md"
        texts[paper_layout.NOTICE] = template(name, "foreseal.protocols.papers")
    if recipe.corpus.notice:
        notice = markdown.fenced(recipe.corpus.notice)
        texts[paper_layout.OWN_NOTICE] = f"# Notice on the records\n\n{notice}\n"
    return {name: text.encode() for name, text in texts.items()}


def _fields(recipe: PaperRecipe) -> str:
    books = recipe.codebooks
    header = ["Id", "Name", "Core"]
    rows = [[book.id, book.name, "yes" if book.core else ""] for book in books[:_LISTED]]
    if recipe.has_directions:
        header.append("Directions")
        for row, book in zip(rows, books, strict=False):
            row.append("; ".join(f"{each.name} ({each.id})" for each in book.directions))
    more = f"\n\n`codebooks/` has all {len(books):,}." if len(books) > _LISTED else ""
    return markdown.table(header, rows) + more


def _labels(recipe: PaperRecipe) -> str:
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


def _paragraphs(quality: Quality) -> Iterator[str]:
    if quality.warnings:
        yield "\n".join(
            f"- {markdown.escape(each[0].upper() + each[1:])}." for each in quality.warnings
        )
    yield "Distinct papers per month:"
    months = [f"{month:02}" for month in range(1, 13)]
    years = dict.fromkeys(month[:4] for month in quality.months)
    yield markdown.table(
        ("Year", *months),
        ((year, *(quality.months.get(f"{year}-{m}", "") for m in months)) for year in years),
    )
    yield from _coverage(quality)
    yield (
        "A paper's text can be from a later version than its date, which a date filter cannot see. "
        "And a paper that was submitted before a cutoff may have been announced only after it. "
        "Foreseal shows a forecaster none of these at that cutoff, but the files here hold them all."
    )
    rows = [(r.cutoff, r.papers, r.revised, r.unknown, r.unannounced) for r in quality.revised]
    yield markdown.table(_CUTOFF_HEADER, rows)


def _coverage(quality: Quality) -> Iterator[str]:
    coverage = quality.coverage.items()
    if any(each.covered is None for _, each in coverage):  # topics have no directions
        yield markdown.table(("Field", "Papers"), [(name, each.papers) for name, each in coverage])
        return
    rows = []
    for name, each in coverage:
        share = (each.covered or 0) / (each.papers or 1)
        thin = [f"{one.period}: {one.covered}" for one in quality.thin if one.field == name]
        rows.append((name, each.papers, each.covered, f"{share:.0%}", ", ".join(thin)))
    yield f"A covered paper has a direction. A thin window has fewer than {THIN} such papers."
    yield markdown.table(("Field", "Papers", "Covered", "Coverage", "Thin windows"), rows)
