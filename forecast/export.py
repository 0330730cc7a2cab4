"""`export`: one cutoff's questions and papers, as a folder that any agent may be given."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from foreseal.forecast.handout import Handout
from foreseal.models.prompts import Prompts
from foreseal.release import layout
from foreseal.release.reader import open_release
from foreseal.release.slices import Where
from foreseal.release.submissions import with_later_text
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import public
from foreseal.support.paths import StrPath

TEMPLATE = "template.jsonl"


class ExportReport(Record, frozen=True):
    """`papers` counts the records of all the corpora, and `revised` those with later text."""

    release: str
    synthetic: bool
    output: str
    cutoff: date | None
    questions: int
    papers: int
    revised: int
    warnings: tuple[str, ...]


@public
def export(
    release: StrPath,
    output: StrPath,
    *,
    cutoff: date | str | None = None,
    scope: str | None = None,
    where: Where | None = None,
    allow_later_text: bool = False,
    show: Sequence[str] = (),
) -> ExportReport:
    """Write one cutoff's questions, a submission template, and the papers before that cutoff.

    Args:
        release: A folder, or a Hub address.
        output: A new folder.
        cutoff: The day. It is needed unless the chosen questions have only one.
        scope: Export only the questions of this named set.
        where: Only the questions with these values of their keys.
        allow_later_text: Also show text that is undated, or is from the cutoff or later.
        show: Further keys of the questions to hand out, under `details`.

    Returns:
        What the folder holds. It has no answer, label or later question, nor the release's digest.

    Raises:
        InputError: No question has that cutoff, or `output` is taken.
    """
    opened = open_release(release)
    handout = Handout.of_one_cutoff(opened, cutoff, scope, where, allow_later_text, show)
    handout.require_dated()
    shown = list(map(handout.shown, handout.questions.values()))
    # Only the terms of use are copied: the card and the recipe tell of outcomes and labels.
    terms = {layout.LICENSE, *opened.protocol.notices} & opened.sealed.hashes.keys()
    files = {name: opened.sealed.read(name) for name in terms} | {
        layout.CARD: _readme(handout).encode(),
        layout.QUESTIONS: canonical.rows(shown),
        TEMPLATE: canonical.rows(
            with_later_text({"id": each["id"], **each["form"]}, allow_later_text) for each in shown
        ),
    }
    require_unsealed(Path(output))
    with new_folder(Path(output)) as root:
        write_files(root, files)
        papers, revised = _write_corpora(root, handout)
    return ExportReport(
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        output=str(output),
        cutoff=handout.cutoff,
        questions=len(shown),
        papers=papers,
        revised=revised,
        warnings=handout.warnings,
    )


def _write_corpora(root: Path, handout: Handout) -> tuple[int, int]:
    """How many papers were written, and how many of them have later text."""
    cutoff = handout.cutoff
    if not handout.evidence or not cutoff:
        return 0, 0
    occasion = handout.release.protocol.occasion
    written = revised = 0
    for field in sorted({occasion(each)[1] for each in handout.questions.values()}):
        papers = handout.evidence.documents(field, cutoff)
        write_files(root, {layout.corpus(field): canonical.rows(papers)})
        written += len(papers)
        revised += sum(paper.is_revised_since(cutoff) for paper in papers)
    return written, revised


def _readme(handout: Handout) -> str:
    texts = Prompts(__package__, "export", "export-papers", "export-later-text")
    parts = [texts.fill("export", questions=layout.QUESTIONS, template=TEMPLATE)]
    if handout.evidence:
        parts.append(texts.fill("export-papers", cutoff=handout.cutoff))
    if handout.later_text:
        parts.append(texts.fill("export-later-text"))
    if handout.release.recipe.dataset.synthetic:
        parts.append("The data is synthetic, and says nothing about the real world.")
    return "\n\n".join(parts) + "\n"
