"""`export`: one cutoff's questions and documents, as a folder that any agent may be given."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.handout import Handout
from foreseal.models.prompts import Prompts
from foreseal.release import layout
from foreseal.release.reader import open_release
from foreseal.release.slices import Where
from foreseal.release.submissions import with_later_text
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.schemas.plain_answers import ANSWER
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import public
from foreseal.support.paths import StrPath

TEMPLATE = "template.jsonl"
_HAS_ANSWERS = "the folder holds the answers, so give it to no agent"


class ExportReport(Record, frozen=True):
    """`papers` counts the records of all the corpora, and `revised` those with later text.

    `tasks` are the files that describe the questions to lm-evaluation-harness.
    """

    release: str
    synthetic: bool
    output: str
    cutoff: date | None
    questions: int
    papers: int
    revised: int
    warnings: tuple[str, ...]
    tasks: tuple[str, ...] = ()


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
    with_answers: bool = False,
) -> ExportReport:
    """Write one cutoff's questions, a submission template, and the documents before that cutoff.

    For text or choice questions, the folder also holds a task for lm-evaluation-harness.

    Args:
        release: A folder, or a Hub address.
        output: A new folder.
        cutoff: The day. It is needed unless the chosen questions have only one.
        scope: Export only the questions of this named set.
        where: Only the questions with these values of their keys.
        allow_later_text: Also show text that is undated, or is from the cutoff or later.
        show: Further keys of the questions to hand out, under `details`.
        with_answers: Put the public answers into the task for lm-evaluation-harness, so that the
            harness can show a score of its own. The folder is then not for an agent.

    Returns:
        What the folder holds. By default it has no answer, label or later question, nor the
        release's digest.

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
        layout.CARD: _readme(handout, shown).encode(),
        layout.QUESTIONS: canonical.rows(shown),
        TEMPLATE: canonical.rows(
            with_later_text({"id": each["id"], **each["form"]}, allow_later_text) for each in shown
        ),
    }
    questions = list(handout.questions.values())
    files |= Forecasting.of(opened.protocol).exported_files(
        opened, questions, handout.show, with_answers
    )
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
        warnings=(*handout.warnings, *([_HAS_ANSWERS] if with_answers else [])),
        tasks=tuple(str(Path(output, name)) for name in files if name.endswith(".yaml")),
    )


def _write_corpora(root: Path, handout: Handout) -> tuple[int, int]:
    """How many documents were written, and how many of them have later text."""
    cutoff = handout.cutoff
    if not handout.evidence or not cutoff:
        return 0, 0
    occasion = handout.release.protocol.occasion
    written = revised = 0
    for field in sorted({occasion(each)[1] for each in handout.questions.values()}):
        (path := root / layout.corpus(field)).parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            for document in handout.evidence.each_document(field, cutoff):
                file.write(canonical.row(document))
                written += 1
                revised += document.is_revised_since(cutoff)
    return written, revised


def _readme(handout: Handout, shown: Sequence[dict[str, Any]]) -> str:
    opening = "export-answers" if all(ANSWER in each["form"] for each in shown) else "export"
    texts = Prompts(__package__, opening, "export-papers", "export-documents", "export-later-text")
    parts = [texts.fill(opening, questions=layout.QUESTIONS, template=TEMPLATE)]
    if handout.evidence:
        parts.append(texts.fill(f"export-{handout.evidence.noun}s", cutoff=handout.cutoff))
    if handout.later_text:
        parts.append(texts.fill("export-later-text"))
    if handout.release.recipe.dataset.synthetic:
        parts.append("The data is synthetic, and says nothing about the real world.")
    return "\n\n".join(parts) + "\n"
