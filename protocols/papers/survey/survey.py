"""`terms`: from a recipe to a survey of its term rules, and its page."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from foreseal.builders.documents import Document
from foreseal.protocols.papers.corpus.options import PaperOptions
from foreseal.protocols.papers.corpus.recipes import read_recipe
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.recipe import Codebook
from foreseal.protocols.papers.survey.cache import Cache
from foreseal.protocols.papers.survey.concerns import concerns
from foreseal.protocols.papers.survey.fields import Surveyor
from foreseal.protocols.papers.survey.page import page
from foreseal.protocols.papers.survey.reading import read_papers
from foreseal.protocols.papers.survey.report import FieldSurvey, TermsReport
from foreseal.release.checksums import sha256
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.times import Window
from foreseal.support import canonical
from foreseal.support.atomic import write_file
from foreseal.support.dates import day_given
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.paths import StrPath, several

_PAGE_OPENS = b"<!doctype html><!-- foreseal terms -->"
_METHOD = 2  # raise it when the same papers would be surveyed otherwise, to outdate the cache


@public
def terms(
    recipe: StrPath,
    output: StrPath | None = None,
    *,
    fields: Sequence[str] = (),
    until: date | str | None = None,
    sources: Sequence[StrPath] = (),
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
) -> TermsReport:
    """Report what each term of a recipe matches, and what its terms miss.

    Args:
        recipe: A recipe of papers, in TOML or as a release's `recipe.json`.
        output: A file for the report as one offline page. It may replace an earlier such page.
        fields: The fields to report on. By default, all.
        until: Read the papers before this day. By default it is the first cutoff, so that tuning
            a codebook cannot fit the outcome.
        sources: Files, folders or Hub addresses that replace the recipe's own.
        columns: The name that your files have for one of our keys, where it differs.
        encoding: The text encoding of the sources, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.
        skip_invalid: Go on without bad records.

    Returns:
        Each field with its terms and directions, and likely mistakes with their remedies.

    Raises:
        InputError: The recipe or a source is unreadable, no paper is in range, or `output` is taken.
    """
    authored = read_recipe(Document.read(Path(recipe)), "derived")
    rules = authored.recipe
    chosen = several(fields)
    for name in set(chosen) - set(rules.fields):
        raise InputError(f"{recipe}: it has no field {name!r}{suggest(name, rules.fields)}")
    if output:
        _require_free(Path(output))
    cutoff = rules.window(rules.periods[0]).start
    end = min(day_given("--until", until) if until else cutoff, rules.corpus.until)
    options = PaperOptions(sources, columns or {}, encoding, skip_invalid=skip_invalid)
    inputs = options.inputs(authored, None)
    cache = Cache(Path(recipe))
    reading = read_papers(rules, Window(rules.corpus.start, end), inputs, cache)
    papers = [paper for paper in reading.papers if until or not paper.is_revised_since(cutoff)]
    if not papers:
        raise InputError(
            f"no paper has a date and a text from {rules.corpus.start} to before {end}; "
            "check the sources and categories, or pass --until"
        )
    books = [book for book in rules.codebooks if book.id in (chosen or rules.fields)]
    surveys = _surveys(books, papers, reading.inputs, cache)
    found = tuple(each for field in surveys for each in concerns(field))
    warnings = [*reading.warnings, *(each.warning for each in found)]
    if end > cutoff:
        warnings.insert(
            0,
            f"this reads past the first cutoff, {cutoff}, so tuning on it can fit the outcome; "
            "leave out --until while you edit the terms",
        )
    report = TermsReport(
        name=rules.dataset.name,
        synthetic=rules.dataset.synthetic,
        start=rules.corpus.start,
        until=end,
        papers=len(papers),
        revised=len(reading.papers) - len(papers),
        fields=surveys,
        warnings=tuple(warnings),
        concerns=found,
    )
    if output:
        write_file(Path(output), _PAGE_OPENS + page(report).encode())
    return report


def _surveys(
    books: Sequence[Codebook], papers: Sequence[Paper], inputs: str, cache: Cache
) -> tuple[FieldSurvey, ...]:
    """Only the fields whose codebooks have changed, or whose papers have, are surveyed again."""
    known = cache.load("fields", dict[str, tuple[str, FieldSurvey]]) or {}
    basis = sha256(canonical.row((_METHOD, inputs, [paper.id for paper in papers])))
    keys = {book.id: sha256(canonical.row((basis, book))) for book in books}
    changed = [book for book in books if book.id not in known or known[book.id][0] != keys[book.id]]
    if changed:
        surveyor = Surveyor(changed, papers)
        known |= {book.id: (keys[book.id], surveyor.field(book)) for book in changed}
        cache.keep("fields", known)
    return tuple(known[book.id][1] for book in books)


def _require_free(path: Path) -> None:
    require_unsealed(path)
    if path.exists():
        with path.open("rb") as file:
            if file.read(len(_PAGE_OPENS)) not in (_PAGE_OPENS, b""):
                raise InputError(
                    f"{path}: this exists and is not a page of terms; choose a new path"
                )
