"""`label`: model-labelled memberships, in a sealed folder that `build` and `resolve` take."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from foreseal.builders.documents import Document
from foreseal.models.client import Client, connect
from foreseal.models.dialogue import Dialogue
from foreseal.models.journal import work_folder
from foreseal.protocols.papers.attention.labeller import one_paper
from foreseal.protocols.papers.corpus.intake import Inputs, fill, named_sources, require_papers
from foreseal.protocols.papers.corpus.memberships import LABELLER, ROWS
from foreseal.protocols.papers.corpus.recipes import read_recipe
from foreseal.protocols.papers.corpus.sorting import in_any_field
from foreseal.protocols.papers.corpus.spool import Spool, open_spool
from foreseal.protocols.papers.rules.calibration_fit import codebooks_hash
from foreseal.protocols.papers.rules.paper import Label, Paper
from foreseal.protocols.papers.rules.recipe import Codebook, Labeller, PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease, open_papers
from foreseal.release import layout
from foreseal.release.folder import worker_count
from foreseal.release.reader import is_remote
from foreseal.release.write_seal import require_unsealed, seal_folder
from foreseal.schemas.base import Record
from foreseal.schemas.runs import Estimate, Model, Usage, as_model
from foreseal.schemas.times import Window
from foreseal.support import canonical, progress
from foreseal.support.agreement import kappa
from foreseal.support.atomic import new_folder
from foreseal.support.compare import differences
from foreseal.support.dates import day_given
from foreseal.support.errors import IncompleteError, InputError, public, warn
from foreseal.support.paths import StrPath


class Agreement(Record, frozen=True):
    """Pairs of a paper and a direction, by who joins them. Agreement is not correctness."""

    both: int
    model_only: int
    terms_only: int
    neither: int
    kappa: float | None


class LabelReport(Record, frozen=True):
    """`failed` rows got no valid reply, and have no direction. A dry run has only an `estimate`."""

    synthetic: bool
    rows: int
    estimate: Estimate | None = None
    digest: str | None = None
    failed: int = 0
    agreement: Agreement | None = None
    usage: Usage | None = None
    paid_calls: int = 0


@dataclass(frozen=True)
class _Item:
    paper: Paper
    codebook: Codebook
    by_terms: tuple[str, ...]


@public
def label(
    recipe: StrPath,
    output: StrPath | None = None,
    *,
    model: str | Model,
    sources: Sequence[StrPath] = (),
    columns: Mapping[str, str] | None = None,
    until: date | str | None = None,
    limit: int | None = None,
    dry_run: bool = False,
    skip_invalid: bool = False,
    encoding: str | None = None,
) -> LabelReport:
    """Have a model label each paper of a recipe's fields.

    For a round, `recipe` is the release and `until` the new end: only the papers that `resolve`
    would add are labelled, and only by the release's own labeller.

    Args:
        recipe: A recipe of the attention protocol, or a release.
        output: The new folder for the labels. A dry run needs none.
        model: The model that labels.
        sources: Files, folders or Hub addresses that replace the recipe's own.
        columns: The name that your files have for one of our keys, where it differs.
        until: For a release, the day before which its new papers end.
        limit: Stop after this many rows.
        dry_run: Only estimate the cost.
        skip_invalid: Go on without bad records.
        encoding: The text encoding of the sources, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.

    Returns:
        The labels' digest and their agreement with the terms, or a dry run's estimate.

    Raises:
        InputError: The recipe or a source is unreadable, or the model is not the release's own.
        IncompleteError: An outage or a cap stopped the job. The same call resumes it.
    """
    chosen = as_model(model)
    parent = _parent(recipe, until)
    if parent:
        rules = parent.recipe
        mapping = dict(columns or {})
        located = named_sources(sources)
        window = Window(rules.corpus.until, day_given("--until", until))
        _require_labeller(rules, chosen, None)
    else:
        authored = read_recipe(Document.read(Path(recipe)), "asserted")
        rules = authored.recipe
        mapping = {**authored.columns, **(columns or {})}
        window = rules.corpus.window
        located = named_sources(sources) or authored.located_sources()
        encoding = encoding or authored.encoding
    if output is None and not dry_run:
        raise InputError("name the folder for the labels with -o")
    with TemporaryDirectory() as scratch, open_spool(Path(scratch)) as spool:
        inputs = Inputs(located, mapping, None, skip_invalid, worker_count(None), encoding)
        for warning in fill(spool, rules, window, inputs):
            warn(warning)
        if parent:
            spool.drop_released(
                paper.id for field in rules.fields for paper in parent.papers(field)
            )
        items = islice(_items(rules, spool, window), limit)
        estimate = Estimate.total(
            one_paper.estimate(each.paper, each.codebook, chosen) for each in items
        )
        require_papers(spool, window, estimate.fewest_calls)
        report = LabelReport(rules.dataset.synthetic, estimate.fewest_calls)
        if output is None or dry_run:
            return replace(report, estimate=estimate)
        require_unsealed(Path(output))
        context = codebooks_hash(rules)
        with (
            new_folder(Path(output)) as root,
            connect(chosen, work_folder(Path(output)), context) as client,
        ):
            fixed = rules.labeller if parent else None
            client.hold_to_one_model(fixed.details.get("served") if fixed else None)
            items = islice(_items(rules, spool, window), limit)
            return _write(root, client, rules, items, fixed, report)


def _parent(recipe: StrPath, until: date | str | None) -> PaperRelease | None:
    if until is None:
        if is_remote(recipe) or Path(recipe).is_dir():
            raise InputError("to label a release's new papers, pass --until and --source")
        return None
    return open_papers(Path(recipe).parent if Path(recipe).name == layout.RECIPE else recipe)


def _require_labeller(recipe: PaperRecipe, model: Model, usage: Usage | None) -> None:
    """Refuse any labeller but the release's. Without `usage`, the server counts as unchanged."""
    if (fixed := recipe.labeller) is None:
        raise InputError(
            "the release's labels were not made by `label`, so a model cannot continue them"
        )
    dropped = ("temperature",) if fixed.details.get("temperature") == one_paper.UNSET else ()
    before = Usage(served=(fixed.details.get("served", ""),), dropped=dropped)
    ours = one_paper.labeller(model, recipe, usage or before)
    if problems := list(differences(ours, fixed, "the release")):
        raise InputError("the labeller was fixed when the round opened", *problems)


def _items(recipe: PaperRecipe, spool: Spool, window: Window) -> Iterator[_Item]:
    books = {book.id: book for book in recipe.codebooks}
    for paper, placement in in_any_field(recipe.corpus, recipe.codebooks, spool, window):
        for field, by_terms in sorted(placement.items()):
            yield _Item(paper, books[field], by_terms)


def _write(
    root: Path,
    client: Client,
    recipe: PaperRecipe,
    items: Iterator[_Item],
    fixed: Labeller | None,
    report: LabelReport,
) -> LabelReport:
    def job(item: _Item) -> tuple[_Item, tuple[str, ...] | None, Usage]:
        talk = Dialogue(client)
        return item, one_paper.label_paper(talk, item.paper, item.codebook), talk.usage

    pairs: Counter[tuple[bool, bool]] = Counter()
    usage = Usage()
    failed = 0
    with (root / ROWS).open("wb") as file, progress.track("Labelling", report.rows) as advance:
        for item, directions, cost in client.map(job, items):
            usage = Usage.total((usage, cost))
            if fixed and cost.calls:  # at once, before the rest is paid for
                _require_labeller(recipe, client.model, cost)
            is_failed = directions is None
            row = Label(item.paper.id, item.codebook.id, directions or (), failed=is_failed)
            file.write(canonical.row(row))
            if is_failed:
                failed += 1
            else:
                with_terms = (each.id for each in item.codebook.directions if each.terms)
                pairs.update((id in row.directions, id in item.by_terms) for id in with_terms)
            advance(1)
    if failed == report.rows:
        raise IncompleteError(
            "the model gave no valid reply for any paper, so no labels were written"
        )
    labeller = one_paper.labeller(client.model, recipe, usage)
    (root / LABELLER).write_bytes(canonical.document(labeller))
    done = replace(report, failed=failed, agreement=_agreement(pairs), usage=usage)
    (root / "report.json").write_bytes(canonical.document(done))
    return replace(done, digest=seal_folder(root).digest, paid_calls=client.budget.calls)


def _agreement(pairs: Counter[tuple[bool, bool]]) -> Agreement | None:
    if not pairs:
        return None
    return Agreement(
        both=pairs[True, True],
        model_only=pairs[True, False],
        terms_only=pairs[False, True],
        neither=pairs[False, False],
        kappa=kappa(pairs),
    )
