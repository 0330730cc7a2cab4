"""`build`: from a recipe and its sources to a sealed release."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from foreseal.builders.assembly import assemble
from foreseal.builders.corpus.intake import Inputs, account, fill, named_sources, require_papers
from foreseal.builders.corpus.memberships import ImportedLabels
from foreseal.builders.corpus.sorting import append_corpora
from foreseal.builders.corpus.spool import open_spool
from foreseal.builders.recipes import read_recipe
from foreseal.builders.report import BuildReport
from foreseal.release.folder import worker_count
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.recipe import Recipe
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_file
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath

# arXiv announces papers days after their submission, and a window's last days can flip answers.
SETTLING_TIME = timedelta(days=14)


@public
def build(
    recipe: StrPath,
    output: StrPath,
    *,
    sources: Sequence[StrPath] = (),
    columns: Mapping[str, str] | None = None,
    memberships: StrPath | None = None,
    report: StrPath | None = None,
    skip_invalid: bool = False,
    allow_recent: bool = False,
    workers: int | None = None,
) -> BuildReport:
    """Build a sealed release from a TOML recipe or a release's `recipe.json`.

    `sources` replaces the recipe's own, and `memberships` the directions' terms. `columns` maps a
    paper's keys to their names in the sources. The result is also saved as JSON in `report`.
    """
    labels = ImportedLabels.at(Path(memberships)) if memberships else None
    authored = read_recipe(Path(recipe), "asserted" if labels else "derived")
    rules = authored.recipe
    if labels:
        rules = rules.with_labels("asserted", labels.labeller)
    if problem := too_recent(rules, allow_recent):
        raise InputError(authored.place(("corpus", "until"), problem))
    files = named_sources(sources) if sources else authored.located_sources()
    mapping = {**authored.columns, **(columns or {})}
    inputs = Inputs(files, mapping, labels, skip_invalid, worker_count(workers))
    require_unsealed(Path(output))
    if report:
        _require_free(Path(report), Path(output))
    with new_folder(Path(output)) as root:
        with open_spool(root) as spool:
            window = rules.corpus.window
            warnings = fill(spool, rules, window, inputs)
            outcome = append_corpora(root, rules, spool, window, inputs.workers)
            require_papers(spool, window, outcome.census.papers)
            intake, more = account(spool, window, outcome, inputs)
        built = assemble(root, rules, outcome.census, None, intake, warnings + more, inputs.workers)
        if report:
            write_file(Path(report), canonical.document(built))
    return built


def _require_free(report: Path, output: Path) -> None:
    """A report may replace an earlier one, but nothing else."""
    require_unsealed(report)
    if report.resolve().is_relative_to(output.resolve()):
        raise InputError(f"{report}: the report is not part of the release; write it elsewhere")
    if report.is_file():
        with report.open("rb") as file:
            if (start := file.read(20)) and not start.startswith(b'{\n  "digest"'):
                raise InputError(f"{report}: this exists and is not a report; choose a new path")


def too_recent(recipe: Recipe, allow_recent: bool) -> str | None:
    until, today = recipe.corpus.until, datetime.now(UTC).date()
    if recipe.dataset.synthetic:
        return None
    if until > today:
        return f"{until} is in the future, so the sources cannot be complete up to it"
    if until > today - SETTLING_TIME and not allow_recent:
        return (
            f"{until} is less than {SETTLING_TIME.days} days ago, and arXiv may not have announced "
            "all its papers yet; wait, or pass --allow-recent"
        )
    return None
