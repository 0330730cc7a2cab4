"""The predictions in a file that is no table: a harness's log, or one object from id to answer."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from foreseal.evaluate.other_files import FoundRows
from foreseal.forecast.handout import read_form
from foreseal.models.answers import answer_in
from foreseal.protocols.questions import submissions
from foreseal.protocols.questions.harnesses.inspect_log import is_json_log, json_log, zipped_log
from foreseal.protocols.questions.harnesses.lm_eval_log import is_sample, lm_eval_log
from foreseal.protocols.questions.harnesses.samples import (
    Log,
    LoggedSample,
    QuestionFinder,
    lettered_options,
    spaced,
)
from foreseal.protocols.questions.prompting import is_asked_plainly
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswerType
from foreseal.protocols.questions.types.choice import LETTERS, option_of_letter
from foreseal.release.reader import Release
from foreseal.release.submissions import canonical_row
from foreseal.schemas.plain_answers import ANSWER, OUTPUT, TEXT_SHOWN, PlainAnswer
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError, excerpt
from foreseal.support.json_rows import parse_line
from foreseal.support.packing import Unpacked, read_whole, unpack_one
from foreseal.support.rows import Text, whole_json
from foreseal.support.tables import column_key

# With more keys than this, an object is no single row of a table.
_KEYS_OF_A_ROW = 20


def predictions_in(
    release: Release, data: bytes, name: object, scope: str | None, encoding: str | None
) -> FoundRows | None:
    """None if the file is neither, and so is for the reader of tables."""
    notes: list[str] = []
    try:
        found: Log | list[dict[str, Any]] | None = zipped_log(data, name)
        with closing(unpack_one(Path(str(name)), data)) as files:
            if found is None and (found := _from_json(release, files, name, encoding, notes)):
                next(files, None)  # refuses an archive that has a second file
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = str(error) if type(error) is ValueError else repr(error)
        raise InputError(f"{name}: this log cannot be read: {cause[:300]}") from None
    if not isinstance(found, Log):
        return None if found is None else FoundRows(found, notes)
    notes += [f"{name}: {each}" for each in found.notes]
    return FoundRows(_rows_of(release, found, name, scope), notes)


def _from_json(
    release: Release,
    files: Iterator[Unpacked],
    name: object,
    encoding: str | None,
    notes: list[str],
) -> Log | list[dict[str, Any]] | None:
    try:
        text = Text.of(next(files), encoding, notes)
        if text.is_json_lines:
            first = parse_line(text.head[: text.head.index(b"\n")])
        elif text.start.startswith("{"):
            first = canonical.loads(whole_json(read_whole(text.chunks, name), name))
        else:
            return None
    except (InputError, ValueError):  # the reader of tables says what is wrong
        return None
    if is_sample(first):
        return lm_eval_log(_whole_rows(text, name) if text.is_json_lines else [cast(Any, first)])
    if text.is_json_lines or not isinstance(first, dict):
        return None
    if is_json_log(first):
        return json_log(first)
    if not _is_by_id(release, first):
        return None
    return [{"id": id, ANSWER: answer} for id, answer in first.items()]


def _whole_rows(text: Text, name: object) -> Iterator[dict[str, Any]]:
    for line, row in text.rows(lambda _: True):
        if isinstance(row, str):
            raise InputError(f"{name}:{line}: {row}")
        yield row


def _is_by_id(release: Release, value: dict[str, Any]) -> bool:
    is_a_table = "id" in map(column_key, value) or any(isinstance(v, dict) for v in value.values())
    has_our_ids = not release.questions.keys().isdisjoint(value)
    return not is_a_table and (has_our_ids or len(value) > _KEYS_OF_A_ROW)


def _rows_of(release: Release, log: Log, name: object, scope: str | None) -> list[dict[str, Any]]:
    if not log.samples:
        raise InputError(f"{name}: this log holds no sample with an output")
    rules = cast(QuestionsRecipe, release.recipe).questions
    finder = QuestionFinder(release.questions, release.scopes.get(scope or "test", ()))
    rows = []
    problems = []
    for sample in log.samples:
        try:
            question = finder.find(sample)
            if log.is_of_forms and not is_asked_plainly(rules, question):
                rows += _filled_in(release, question, sample)
            else:
                rows.append({"id": question.id, **_prediction(rules, question, sample)})
        except ValueError as error:
            asked = excerpt(max(sample.fields, key=len, default=""))
            problems.append(f"{name}: {sample.label}: {error}: {asked}")
        if len(problems) == limits.PROBLEMS:
            break
    if problems:
        raise InputError(f"{name}: this log cannot be scored on the release's questions", *problems)
    return rows


def _prediction(rules: Settings, question: Question, sample: LoggedSample) -> dict[str, Any]:
    """A row's keys. Raises ValueError if the sample cannot be scored as this question."""
    if not isinstance(TYPES[question.type], AnswerType):
        raise ValueError(f"{question.id} asks for quantiles, and a harness gives none")
    if sample.candidates and len(set(sample.candidates)) < 2:
        raise ValueError("its likelihoods are not those of several answers")
    if not question.options:
        return {OUTPUT: sample.output}
    row = submissions.write_forecast(rules, question, _choice(rules, question, sample))
    return row if sample.candidates else row | {TEXT_SHOWN: sample.output}


def _choice(rules: Settings, question: Question, sample: LoggedSample) -> PlainAnswer:
    """A letter means the option that the prompt showed under it, perhaps after a shuffle."""
    shown = lettered_options(question, sample)
    by_spelling = {spaced(each): each for each in question.options}
    weighs_letters = shown and "".join(sample.candidates) == LETTERS[: len(shown)]
    if not weighs_letters and set(map(spaced, sample.candidates)) == by_spelling.keys():
        return PlainAnswer(by_spelling.get(spaced(sample.output)))

    def read(output: str) -> PlainAnswer:
        if shown:
            return submissions.read_reply(rules, replace(question, options=shown), output)
        said = submissions.said_choice(rules, question, output)
        if said not in question.options and option_of_letter(said, question.options):
            raise ValueError("it gives a letter, and its prompt does not show which option that is")
        return submissions.read_answer(replace(rules, answer_is="option"), question, output)

    for each in sample.candidates:
        if read(each).answer is None:
            raise ValueError(f"it weighs {excerpt(each)}, which is no option of {question.id}")
    return read(sample.output)


def _filled_in(release: Release, question: Question, sample: LoggedSample) -> list[dict[str, Any]]:
    """The row of a form that is valid. Any other counts as missing, as it does for `collect`."""
    try:
        forecast = read_form(release, question, answer_in(sample.output, sample.is_cut))
    except ValueError:
        return []
    return [canonical_row(release, question, forecast)]
