"""One question of a release with its answer, as the card shows them."""

from foreseal.release.reader import Release
from foreseal.support import canonical, markdown

_LONGEST = 700  # characters of a row


def example(release: Release) -> str:
    protocol = release.protocol
    answers = release.answers
    ids = release.scopes.get(protocol.default_scope) or tuple(release.questions)
    id = next((id for id in ids if id in answers and protocol.is_scored(answers[id])), ids[0])
    text = f"## An example\n\nA row of `questions.jsonl`:\n\n{_shown(release.questions[id])}"
    if id in answers:
        text += f"\n\nIts answer, in `references/answers.jsonl`:\n\n{_shown(answers[id])}"
    return text


def _shown(record: object) -> str:
    row = canonical.row(record).decode().strip()
    return markdown.fenced(row if len(row) <= _LONGEST else f"{row[:_LONGEST]} ...")
