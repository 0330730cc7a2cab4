"""What the card says has changed: since the last version, and in every amendment."""

from collections.abc import Collection, Iterator

from foreseal.release import layout
from foreseal.release.ancestors import ancestors, oldest_first
from foreseal.release.corrections import amendment_of, amendments
from foreseal.release.reader import Release
from foreseal.schemas.amendments import Amendment, changes
from foreseal.support.markdown import escape
from foreseal.support.wording import counted

_NAMED = 20
_RANKING = (
    "A round ranks under its first final answers, and scores under the amended ones are shown beside "
    "them. Earlier receipts stay valid."
)
_WITHDRAWN = (
    "Versions of format 2 or older can be checked only with the text of the papers that were "
    "withdrawn since. So `foreseal verify` says `incomplete`, unless it gets one as `--parent DIR`."
)


def changes_section(release: Release) -> str:
    parent = next(ancestors(release), None)
    records = amendments(release)
    if parent is None:
        return ""
    parts = [
        "## What changed",
        f"The version before was {escape(parent.dataset.version)}, with the digest `{parent.digest}`.",
    ]
    if not amendment_of(release):
        parts.append("\n".join(f"- {each}." for each in _news(release, parent)))
    for record in reversed(records):
        parts += _amendment(record)
    if records and release.recipe.rounds:
        parts.append(_RANKING)
    if any(each.withdrawn for each in records) and oldest_first(release)[0].dataset.format < 3:
        parts.append(_WITHDRAWN)
    return "\n\n".join(filter(None, parts))


def _news(release: Release, parent: Release) -> Iterator[str]:
    answers = changes(parent.answers, release.answers)
    asked = len(release.questions) - len(parent.questions)
    yield f"It adds {counted(asked, 'question')} and {counted(len(answers.added), 'answer')}"
    if answers.changed:
        yield f"It settles or revises {counted(len(answers.changed), 'provisional answer')}"
    for name in release.recipe.rounds:
        if name not in parent.recipe.rounds:
            yield f"It opens the round {escape(name)}"
        elif parent.is_open(name) and not release.is_open(name):
            yield f"It has the first answers of the round {escape(name)}"


def _amendment(record: Amendment) -> Iterator[str]:
    yield f"### Amendment in version {escape(record.version)}"
    yield f"The maintainer's reason: {escape(record.reason)}"
    moved = {each.id for each in record.papers} - set(record.withdrawn)
    lists = {
        "Documents withdrawn" if record.withdrawn_kind else "Papers withdrawn": record.withdrawn,
        "Rounds voided": record.voided_rounds,
        "Questions voided": record.voided_questions,
        "Rules changed": [str(each) for each in record.rules],
        "Papers placed otherwise": sorted(moved),
        "Questions added, removed or changed": sorted(record.questions.ids),
        "Answers added, removed or changed": sorted(record.answers.ids),
        "Files of the maintainer's changed": sorted(record.files.ids),
    }
    yield "\n".join(
        f"- {title} ({len(items):,}): {_some(items)}" for title, items in lists.items() if items
    )
    yield f"The full record is `{layout.amendment(record.parent)}`."


def _some(items: Collection[str]) -> str:
    more = f"; and {len(items) - _NAMED:,} more" if len(items) > _NAMED else ""
    return "; ".join(map(escape, list(items)[:_NAMED])) + more
