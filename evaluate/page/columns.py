"""The columns of a table of standings. The page, its Markdown and a notebook all show these."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from foreseal.evaluate.leaderboard import titles
from foreseal.evaluate.leaderboard.results import TeamStanding
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.evaluate.page.figures import as_gain, figure, places_for, span, whole_percent
from foreseal.evaluate.page.words import tags_in
from foreseal.evaluate.sheets import Score
from foreseal.evaluate.sign_flips import ROUNDING
from foreseal.schemas.metrics import Definition, Lead
from foreseal.support.wording import counted

# Which figure is the best: the lowest, the highest, none, or the one that is nearest to a number.
Best = Literal["lowest", "highest", "none"] | float

_HINTS = {"lowest": "lower is better", "highest": "higher is better", "none": ""}
_ON_SHARED = "that of each other {}entry, on the questions that both answered, averaged."


@dataclass(frozen=True)
class Glossary:
    """What metrics and guesses are called, and which way each metric is better."""

    metric: Callable[[str], Definition] = Definition
    guess: Callable[[str], Definition] = Definition
    nominal: Callable[[str], float | None] = lambda metric: None
    best: Mapping[str, Best] = field(default_factory=dict)
    # The metrics that have a value for each question.
    per_question: Collection[str] = ()


@dataclass(frozen=True)
class Cell:
    """A figure, with `small` print below it. A difference has a `word`, and its bar's ends and dot."""

    text: str = ""
    small: str = ""
    is_thin: bool = False
    word: str = ""
    bar: tuple[int, ...] = ()


@dataclass(frozen=True)
class ShownColumn:
    """One cell for each entry, and in `guesses` the figure of each forecast that needs no skill.

    A cell links to the `view` that explains it.
    """

    key: str
    words: Definition
    best: Best
    cells: Sequence[Cell]
    view: Mapping[str, str] | None = None
    guesses: Mapping[str, str] = field(default_factory=dict)
    is_difference: bool = False

    @property
    def hint(self) -> str:
        if self.is_difference:
            return "plus is better"
        return _HINTS[self.best] if isinstance(self.best, str) else f"{self.best:g} is ideal"


def columns_of(table: Table, glossary: Glossary) -> list[ShownColumn]:
    """The first decides the rank."""
    first, *others = (_of_metric(table, name, glossary) for name in titles.metrics_of(table))
    skills = list(_of_skill(table))
    deciding = skills[:1] if table.ranked_by != "score" else list(_of_ranked_score(table))
    # The first comparison stands beside the score, where even a narrow screen may show it.
    near = list(_against_yardsticks(table, glossary))
    far = list(_against_the_leader(table))
    if not near:
        near, far = far, []
    columns = [
        *deciding,
        first,
        *near,
        *others,
        *_of_participation(table),
        *far,
        *(each for each in skills if each not in deciding),
        *_of_amendments(table),
    ]
    return [each for each in columns if each is first or any(cell.text for cell in each.cells)]


def as_text(table: Table, glossary: Glossary) -> tuple[list[str], list[Sequence[object]]]:
    """The header and the rows of a table, for where there is no room for small print."""

    def spelled(cell: Cell) -> str:
        notes = [each for each in (cell.small, "thin" * cell.is_thin, cell.word) if each]
        return f"{cell.text} ({', '.join(notes)})" if cell.text and notes else cell.text

    columns = columns_of(table, glossary)
    rows: list[Sequence[object]] = []
    for place, (name, tags) in enumerate(tags_in(table).items()):
        label = f"{name} ({'; '.join(tags)})" if tags else name
        rank = table.standings[place].rank or ""
        rows.append([rank, label, *(spelled(each.cells[place]) for each in columns)])
    for guess in table.baselines:
        rows.append(["", glossary.guess(guess).name, *(c.guesses.get(guess, "") for c in columns)])
    return ["Rank", "Entry", *(each.words.name for each in columns)], rows


def places_of(table: Table, metric: str) -> int:
    return places_for(
        each.scores[metric].value for each in table.standings if metric in each.scores
    )


def best_of(metric: str, glossary: Glossary) -> Best:
    return glossary.nominal(metric) or glossary.best.get(metric, "none")


def ranks_best(table: Table) -> Literal["lowest", "highest"]:
    return "lowest" if table.lower_is_better else "highest"


def figures(values: Sequence[float | None]) -> list[Cell]:
    places = places_for(values)
    return [Cell(figure(each, places)) for each in values]


def _score_cell(score: Score | None, places: int) -> Cell:
    if score is None:
        return Cell()
    is_thin = score.thin and score.interval is not None
    return Cell(figure(score.value, places), span(score.interval, places), is_thin)


def _of_metric(table: Table, name: str, glossary: Glossary) -> ShownColumn:
    places = places_of(table, name)
    view = {"metric": name} if name in glossary.per_question else None
    return ShownColumn(
        name,
        glossary.metric(name),
        ranks_best(table) if name == table.metric else best_of(name, glossary),
        [_score_cell(each.scores.get(name), places) for each in table.standings],
        {"view": "calibration"} if glossary.nominal(name) else view,
        {guess: figure(values.get(name), places) for guess, values in table.baselines.items()},
    )


def _of_ranked_score(table: Table) -> Iterator[ShownColumn]:
    if titles.needs_ranked_score(table):
        places = places_of(table, table.metric)
        cells = [_score_cell(each.ranked_score or None, places) for each in table.standings]
        words = Definition("Ranked score", titles.about_stand_ins(table))
        yield ShownColumn("ranked_score", words, ranks_best(table), cells)


def _of_skill(table: Table) -> Iterator[ShownColumn]:
    """Each is named after its key in the results. Under the hubs' rule, the first one ranks."""
    if not titles.needs_skill(table):
        return
    rows = table.standings
    if titles.skill_name(table) != "relative skill":
        cells = figures([each.mean_difference for each in rows])
        yield ShownColumn("mean_difference", mean_difference(table), ranks_best(table), cells)
        return
    meaning = f"An entry's score over {_ON_SHARED.format('')} {_about_ratios(table)}"
    if table.ranked_by != "score":
        of_ranked = figures([each.ranked_skill for each in rows])
        yield ShownColumn("ranked_skill", ranked_skill(table), "lowest", of_ranked)
        meaning = (
            "As the ranked skill, but over all entries, ranked or not. Forecast hubs publish this."
        )
    of_all = figures([each.relative_skill for each in rows])
    yield ShownColumn("relative_skill", Definition("Relative skill", meaning), "lowest", of_all)


def ranked_skill(table: Table) -> Definition:
    meaning = f"An entry's score over {_ON_SHARED.format('ranked ')} {_about_ratios(table)}"
    return Definition("Ranked skill", meaning)


def mean_difference(table: Table) -> Definition:
    meaning = f"An entry's score less {_ON_SHARED.format('ranked ')} 0 is {_usual(table)}."
    if table.lower_is_better:
        meaning += (
            " It stands in for a ratio, which a mean error of zero or infinity does not have."
        )
    return Definition("Mean difference", meaning)


def _about_ratios(table: Table) -> str:
    return f"1 is {_usual(table)}; 0.8 is a fifth less error."


def _usual(table: Table) -> str:
    return "as good as the baseline" if table.baseline else "typical"


def _against_yardsticks(table: Table, glossary: Glossary) -> Iterator[ShownColumn]:
    rows = table.standings
    if table.guess:
        name = f"the {glossary.guess(table.guess).name}"
        yield _against(table, "guess", name, [each.to_guess for each in rows], None)
    if table.baseline:
        leads = [each.to_baseline or None if table.guess else each.to_guess for each in rows]
        yield _against(table, "baseline", "the baseline", leads, table.baseline)


def _against_the_leader(table: Table) -> Iterator[ShownColumn]:
    if table.leader and len(table.standings) > 1:
        leads = [each.to_leader for each in table.standings]
        yield _against(table, "leader", "the leader", leads, table.leader)


def _against(
    table: Table, key: str, name: str, leads: Sequence[Lead | None], rival: str | None
) -> ShownColumn:
    """Differences from a `rival`, or else from the guess, on a scale that the ranked entries fill."""
    gains = [as_gain(each, table.lower_is_better) for each in leads]
    ranked = [gain for gain, row in zip(gains, table.standings, strict=True) if gain and row.rank]
    ends = (abs(end) for each in ranked for end in (each.difference, *(each.interval or ())))
    reach = max(filter(math.isfinite, ends), default=0) or 1
    places = places_of(table, table.metric)
    if clear := [each.difference for each in gains if each and each.clear]:
        places = max(places, places_for([min(clear, key=abs)]) - 2)  # none of these shows as 0
    cells = []
    for place, gain in enumerate(gains):
        row = table.standings[place]
        if row.name == rival:
            cells.append(Cell(word="itself"))
        elif gain:
            cells.append(
                _difference(gain, places, reach, _has_few_groups(row.scores[table.metric]))
            )
        else:
            cells.append(Cell())
    view = {"view": "compare", "rival": rival} if rival else {"view": "compare", "guess": "1"}
    return ShownColumn(
        key, Definition(f"Against {name}"), "highest", cells, view, is_difference=True
    )


def _difference(gain: Lead, places: int, reach: float, has_few_groups: bool) -> Cell:
    size = gain.difference
    word = "the same" if abs(size) <= ROUNDING else "may be luck"
    if gain.clear:
        word = "better" if size > 0 else "worse"
    low, high = gain.interval or (size, size)
    ends = (low, high, size) if math.isfinite(size) else ()
    bar = tuple(round(round(50 + 46 * max(-1, min(1, end / reach)), 6)) for end in ends)
    is_thin = gain.interval is not None and (has_few_groups or high - low < ROUNDING)
    text = ("+" if size > ROUNDING else "") + figure(size, places)
    return Cell(text, span(gain.interval, places), is_thin, word, bar)


def _has_few_groups(score: Score) -> bool:
    """Whether an interval is thin for want of groups, and not just for having no width."""
    low, high = score.interval or (0, 0)
    return score.thin and high - low >= ROUNDING


def _of_participation(table: Table) -> Iterator[ShownColumn]:
    rows = table.standings
    if any(each.participation < 1 for each in rows):
        cells = [Cell(whole_percent(e.participation), counted(e.scored, "question")) for e in rows]
        words = Definition("Answered")
        if any(isinstance(each, TeamStanding) and each.forfeited for each in rows):
            words = Definition("Scored", "The questions that a team answered, or forfeited.")
        yield ShownColumn("answered", words, "highest", cells)


def _of_amendments(table: Table) -> Iterator[ShownColumn]:
    amended = [each.amended for each in table.standings]
    if not any(amended):
        return
    meaning = (
        "Under the answers as they were corrected later. A round is ranked by its first final "
        "answers, so that nobody can pick its winner afterwards."
    )
    ranks = [Cell(str(each.rank or "") if each else "") for each in amended]
    yield ShownColumn("amended_rank", Definition("Amended rank"), "lowest", ranks)
    places = places_of(table, table.metric)
    scores = [
        Cell(figure(each.score.value, places), counted(each.scored, "question"))
        if each and each.score
        else Cell()
        for each in amended
    ]
    yield ShownColumn("amended", Definition("Amended score", meaning), ranks_best(table), scores)
