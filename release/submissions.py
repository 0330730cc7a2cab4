"""Reading a submission against a release."""

from foreseal.release.reader import Release
from foreseal.schemas.submission import Submission, parse_submission


def read_forecasts(
    release: Release, text: str, name: object, scope: str, *, allow_missing: bool = False
) -> Submission:
    ids = [question.id for question in release.scope(scope)]
    return parse_submission(text, name, release.questions, ids, allow_missing=allow_missing)
