"""Building a release of papers again from an auditor's sources, and comparing the two."""

from datetime import date
from pathlib import Path

from msgspec.structs import replace

from foreseal.builders.build import build
from foreseal.protocols.papers.corpus.options import PaperOptions
from foreseal.protocols.papers.rules.release import PaperRelease, open_papers
from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.corrections import withdrawn
from foreseal.schemas.audits import PaperDifferences, Recount, Redated
from foreseal.support import canonical
from foreseal.support.errors import InputError


def recount(release: PaperRelease, scratch: Path, options: PaperOptions) -> Recount:
    if not options.sources:
        raise InputError("name your own papers with --source")
    # No answer depends on a round's judge, whose prompts may be those of another version.
    rounds = {
        name: replace(each, judge_key=None, judge_prompts=None, judge_settings=None)
        for name, each in release.recipe.rounds.items()
    }
    recipe = scratch / layout.RECIPE
    recipe.write_bytes(canonical.document(replace(release.recipe, rounds=rounds)))
    build(recipe, scratch / "release", allow_recent=True, **vars(options))
    rebuilt = open_papers(scratch / "release")
    # Other papers can select other directions, and then the same id asks something else.
    answers = {
        id: answer
        for id, answer in rebuilt.answers.items()
        if rebuilt.questions[id] == release.questions.get(id)
    }
    return Recount(answers, _differences(release, rebuilt))


def _differences(release: PaperRelease, rebuilt: PaperRelease) -> PaperDifferences:
    dates, texts = _papers(release)
    true_dates, true_texts = _papers(rebuilt)
    absent = true_dates.keys() - dates.keys() - withdrawn(release)
    shared = sorted(dates.keys() & true_dates.keys())
    late = absent & set(release.late_papers())
    return PaperDifferences(
        released=len(dates),
        audited=len(true_dates),
        omitted=tuple(sorted(absent - late)),
        late=tuple(sorted(late)),
        added=tuple(sorted(dates.keys() - true_dates.keys())),
        redated=tuple(
            Redated(id, dates[id], true_dates[id]) for id in shared if dates[id] != true_dates[id]
        ),
        other_text=tuple(id for id in shared if texts[id] != true_texts[id]),
    )


def _papers(release: PaperRelease) -> tuple[dict[str, date], dict[str, str]]:
    """Each paper's date, and the hash of its text."""
    dates = {}
    texts = {}
    for field in release.recipe.fields:
        for paper in release.papers(field):
            dates[paper.id] = paper.date
            texts[paper.id] = sha256(paper.text.encode())
    return dates, texts
