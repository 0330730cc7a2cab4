"""The withheld questions that a page ranks on, and an entry's exact scores on them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.hidden.rounding import FEWEST_QUESTIONS
from foreseal.evaluate.intervals import student
from foreseal.evaluate.leaderboard.manifest import HiddenEntry, PageManifest
from foreseal.evaluate.other_files import as_table
from foreseal.evaluate.scoring import Scoring
from foreseal.release.reader import Release
from foreseal.release.submissions import about_invalid, parse_forecasts, scope_of_exactly
from foreseal.schemas.metrics import ACCURACY, Metric
from foreseal.support.errors import InputError, suggest


@dataclass(frozen=True)
class ExactScores:
    """An entry's mean for each task and metric. These are never published.

    It was read by `columns`. `missing` says what it lacks, if the release needs that.
    """

    means: Mapping[str, Mapping[str, float]]
    gives_answers: bool
    columns: Mapping[str, str]
    missing: str
    notes: Sequence[str]


class HiddenTestSet:
    """The withheld questions of a page's scope. `sizes` counts those of each task that is shown."""

    def __init__(self, release: Release, manifest: PageManifest) -> None:
        self.release = release
        self.manifest = manifest
        self._scoring = scoring = Scoring.of(release.protocol)
        recipe = release.recipe
        asked = release.scope(manifest.scope) if scoring.is_withholding(recipe) else []
        self.questions = [each for each in asked if scoring.is_committed(recipe, each)]
        if not self.questions:
            whole = f"the scope {manifest.scope}" if manifest.scope else "this release"
            raise InputError(f"--private does not apply, since {whole} withholds no answer")
        sizes = Counter(map(scoring.task_of, self.questions))
        self.sizes = {task: size for task, size in sizes.items() if size >= FEWEST_QUESTIONS}
        if not self.sizes:
            raise InputError(
                f"a score on fewer than {FEWEST_QUESTIONS} withheld questions of one type would give "
                "their answers away, so there can be no page"
            )
        own_scope = scope_of_exactly(release, [each.id for each in self.questions])
        self.scope = manifest.scope or own_scope or scoring.default_scope
        known = {each.name for task in self.sizes for each in scoring.metrics(recipe, task)}
        if (metric := manifest.rank_by) and metric not in known:
            raise InputError(f"--rank-by: no task here ranks by {metric!r}{suggest(metric, known)}")

    def metric(self, task: str, entries: Sequence[HiddenEntry]) -> Metric:
        """The one that ranks. No other is published, since each would tell more."""
        recipe = self.release.recipe
        metrics = {each.name: each for each in self._scoring.metrics(recipe, task)}
        chosen = self.manifest.rank_by or recipe.dataset.rank_by or ""
        has_answers = ACCURACY.name in metrics and any(each.gives_answers for each in entries)
        return metrics.get(chosen, ACCURACY if has_answers else next(iter(metrics.values())))

    def score(
        self,
        data: bytes,
        name: str,
        columns: Mapping[str, str],
        answers: Mapping[str, Any],
    ) -> ExactScores:
        """Raises InputError if the entry is not valid, which never depends on the answers.

        `columns` apply only if it cannot be read without them. Otherwise a maintainer could have
        one team's file scored by the wrong column, under its true hash.
        """
        if columns:
            with suppress(InputError):
                return self.score(data, name, {}, answers)
        release = self.release
        recipe = release.recipe
        reading = replace(self.manifest.reading, columns=columns)
        table, reading, notes = as_table(release, data, name, self.scope, reading)
        submission = parse_forecasts(release, table, name, self.questions, reading)
        if submission.problems or not submission.forecasts:
            raise InputError(*submission.problems or [f"{name}: it answers no withheld question"])
        gives_answers = submission.gives_answers
        lacks = ""
        if missing := submission.missing:
            count = f"{len(missing):,} withheld questions"
            lacks = f"it has no {submission.noun} for {count}, such as {missing[0]}"
        # Were a skipped question left out, an entry of one row would be told that one answer.
        for id in missing:
            stand_in = self._scoring.if_missing(recipe, release.questions[id], gives_answers)
            if stand_in is None:
                raise InputError(f"{name}: {lacks}")
            submission.forecasts[id] = stand_in
        entry = Entry(self.scope, self.questions, submission, hash="", receipt=None)
        means = {
            each.task: {metric: column.mean for metric, column in each.columns.items()}
            for each in self._scoring.task_tables(recipe, entry, answers, student)
        }
        said = [*notes, *submission.notes, *about_invalid(submission)]
        missing_words = "" if self._scoring.may_skip(recipe) else lacks
        return ExactScores(means, gives_answers, columns, missing_words, said)
