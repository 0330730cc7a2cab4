"""A leaderboard as `results.json` holds it. The page, the CSV and the Markdown show the same.

A key that may be UNSET is absent from pages of the formats before it, or that have no use for it.
"""

from datetime import datetime
from typing import Any, ClassVar, Literal

from msgspec import UNSET, UnsetType

from foreseal.evaluate.sheets import Calibration, Score
from foreseal.release.slices import Slice
from foreseal.release.trust.root import Root
from foreseal.schemas.base import Record
from foreseal.schemas.metrics import Interval, Lead
from foreseal.schemas.recipe import Clarification
from foreseal.schemas.rounds import Timing, round_scope
from foreseal.support.errors import CheckError, IncompleteError

Group = Literal["prospective", "not prospective", "self-judged"]
StandIn = Literal["no skill", "baseline", "worst score", "absent baseline"]
RoundState = Literal["open", "closing", "closed", "overdue", "answered", "voided"]
RankedBy = Literal["score", "relative skill", "mean paired difference"]
Pairs = Literal["auto", "all", "leader"]
IN_DOUBT = "The standings are in doubt: "


class Entrant(Record, frozen=True):
    """One file or receipt. `refused` is the reason why it has no score.

    `file` is its copy in the page's folder. `root` is behind its stamp, and `roster_root` behind
    that of its round's roster. `later_text` is there only if the entry was allowed such text, and
    `key` only if that signed it. A `plain` entry has no stamp of its own, and shows its roster's.
    """

    name: str
    refused: str | None = None
    sha256: str | None = None
    scope: str | None = None
    timing: Timing | None = None
    authority: str | None = None
    stamped_by: datetime | None = None
    authenticated: bool = False
    privileged: bool = False
    missing: int = 0
    file: str | None = None
    root: Root | None = None
    roster_root: Root | None = None
    later_text: bool | UnsetType = UNSET
    key: str | UnsetType = UNSET
    plain: bool | UnsetType = UNSET


class Amended(Record, frozen=True):
    """Where an entry would stand under the answers as they were amended after its round."""

    rank: int | None
    score: Score | None
    scored: int


class Placing(Record, frozen=True, kw_only=True):
    """Where one entry or team stands. `unranked` says why it has no rank.

    `relative_skill` compares it with every other, and `ranked_skill` and `mean_difference` with the
    ranked ones. `to_leader` and `to_guess` are its paired differences on the ranking metric.
    Where a table has both a guess and a baseline, `to_baseline` is the difference from the second.
    `scores` cover what it answered. `ranked_score` also covers the questions that were `filled` in.
    """

    rank: int | None
    unranked: str | None
    relative_skill: float | None
    ranked_skill: float | None
    mean_difference: float | None
    scored: int
    participation: float
    privileged: bool
    saw_answers: bool
    scores: dict[str, Score]
    to_leader: Lead | None
    to_guess: Lead | None
    by_period: dict[str, float]
    cautions: tuple[str, ...]
    amended: Amended | None = None
    ranked_score: Score | UnsetType | None = UNSET
    filled: int | UnsetType = UNSET
    to_baseline: Lead | UnsetType | None = UNSET


class Standing(Placing, frozen=True, kw_only=True):
    """Where an entry stands on a board.

    `result` is what `score` reports. `level_with` are the entries that it cannot be told from.
    """

    entry: str
    missing: int
    level_with: tuple[str, ...]
    by_field: dict[str, float]
    calibration: Calibration
    credits: tuple[Any, ...]
    result: Any

    @property
    def name(self) -> str:
        return self.entry


class TeamStanding(Placing, frozen=True, kw_only=True):
    """Where a team stands overall. It `forfeited` the rounds that it entered, but has no score in."""

    name: str
    forfeited: tuple[str, ...]


class Difference(Record, frozen=True):
    """The first entry's score less the second's, paired by question."""

    metric: str
    entries: tuple[str, str]
    difference: float
    interval: Interval | None
    clear: bool


class QuestionCounts(Record, frozen=True):
    """Each question `asked` is `answered`, `void` or `outstanding`. Some answers are `provisional`."""

    asked: int
    answered: int
    provisional: int
    void: int
    outstanding: int


class EarlierRanking(Record, frozen=True):
    """The ranks under the answers of an earlier `version`, or else by the release's own `metric`."""

    version: str | None
    metric: str
    ranks: dict[str, int]


class Contest(Record, frozen=True, kw_only=True):
    """Entries on one task and footing, which `metric` ranks. `verdict` says the outcome in words.

    `roots` are the fingerprints of the roots that are not built in and on which their timing rests.
    `leader` is the first ranked entry that did not see the answers, and `guess` the strongest of
    `baselines`. Skills are stated against the entry `baseline`. `stand_ins` say what was put in the
    place of skipped questions. First place is `settled` unless something that is still undecided or
    unseen could change it, and `could_lead` names those who could then catch up with the leader.
    With a `slice`, all of it is about that part of the scope alone.
    """

    task: str
    group: Group
    judge: str | None
    roots: tuple[str, ...]
    metric: str
    lower_is_better: bool
    ranked_by: RankedBy
    scored: int
    leader: str | None
    guess: str | None
    baseline: str | None
    baselines: dict[str, dict[str, float]]
    verdict: tuple[str, ...]
    warnings: tuple[str, ...]
    stand_ins: tuple[StandIn, ...] | UnsetType = UNSET
    questions: QuestionCounts | UnsetType = UNSET
    settled: bool | UnsetType = UNSET
    could_lead: tuple[str, ...] | UnsetType = UNSET
    earlier: tuple[EarlierRanking, ...] | UnsetType = UNSET
    slice: Slice | UnsetType = UNSET


class Board(Contest, frozen=True, kw_only=True):
    """The entries for one scope, such as a round."""

    scope: str
    standings: tuple[Standing, ...]
    differences: tuple[Difference, ...]

    @property
    def scopes(self) -> tuple[str, ...]:
        return (self.scope,)


class Overall(Contest, frozen=True, kw_only=True):
    """One row for each team, across scopes.

    `provisional` rounds have locks that nobody opened. `unscored_rounds` have closed or were voided,
    and nothing of them is scored here.
    """

    scopes: tuple[str, ...]
    provisional: tuple[str, ...]
    standings: tuple[TeamStanding, ...]
    unscored_rounds: tuple[str, ...] | UnsetType = UNSET


class OpenRound(Record, frozen=True):
    """A round that still takes entries. `inbox` is where entries are handed in."""

    name: str
    deadline: datetime
    inbox: str | None


class RoundStatus(Record, frozen=True):
    """How far a round has come. Its roster's stamp shows that its entries were fixed by `fixed_by`.

    `void` gives the reason for each void question, which is empty if none was stated. A `late`
    roster was stamped after the round closed, and before an outcome could be known.
    """

    name: str
    state: RoundState
    deadline: datetime
    closes: datetime
    known_from: datetime | None
    fixed_by: datetime | None
    questions: QuestionCounts
    void: dict[str, str]
    late: bool | UnsetType = UNSET
    clarifications: tuple[Clarification, ...] | UnsetType = UNSET


class AuditResult(Record, frozen=True):
    """What an auditor found, in the release of this `version`, and whether the ranks then differ.

    `doubt` is why the audit is not independent. `papers` counts each kind of difference in the
    sources. `changes` says what moves, or why that is unknown.
    """

    file: str
    version: str
    auditor: str | None
    key: str | None
    doubt: str | None
    papers: dict[str, int]
    checked: int
    unchecked: int
    other_outcomes: int
    ranking: Literal["same", "differs", "unknown"]
    changes: tuple[str, ...]


class Correction(Record, frozen=True):
    """An amendment of the release."""

    version: str
    reason: str
    summary: str


class Leaderboard(Record, frozen=True):
    """The results of a page.

    `unrevealed` maps a round to the teams of its roster whose receipt is not here. The release was
    verified in full for this page only if `verified`. `command` writes the page again. A
    `hidden` page is on withheld answers: it has only ranks and rounded scores, and `command` checks it.
    A page with a `slice` ranks submissions on that part of their scope, and ranks no round.
    `unnamed` are the keys of the recipe that a reader needs to check the page, and that are not set.
    """

    _shown_by: ClassVar[str] = "foreseal.evaluate.page.display"

    release: str
    name: str
    version: str
    synthetic: bool
    labels: str
    interval: str
    command: str
    entries: tuple[Entrant, ...]
    unrevealed: dict[str, tuple[str, ...]]
    boards: tuple[Board, ...]
    notes: tuple[str, ...]
    overall: tuple[Overall, ...] = ()
    open_rounds: tuple[OpenRound, ...] = ()
    audits: tuple[AuditResult, ...] = ()
    amendments: tuple[Correction, ...] = ()
    verified: bool = False
    tool_version: str = ""
    rounds: tuple[RoundStatus, ...] | UnsetType = UNSET
    hidden: bool | UnsetType = UNSET
    slice: Slice | UnsetType = UNSET
    unnamed: tuple[str, ...] | UnsetType = UNSET

    @property
    def doubts(self) -> list[str]:
        return [note for note in self.notes if note.startswith(IN_DOUBT)]

    @property
    def provisional(self) -> list[str]:
        rounds = sorted({name for table in self.overall for name in table.provisional})
        return [f"{name} is provisional: no beacon opened its time-locks" for name in rounds]

    @property
    def unsettled(self) -> list[str]:
        """Why the standings cannot be taken as final."""
        reasons = [*self.doubts, *self.provisional]
        voided = {round_scope(each.name) for each in self.rounds or () if each.state == "voided"}
        for each in self.entries:
            if each.timing == "unproven":
                reasons.append(f"no trusted stamp dates {each.name}; is --trust missing?")
            elif (
                each.timing == "unregistered"
                and each.roster_root is None
                and each.scope not in voided
            ):
                reasons.append(f"{each.scope} has no roster with a trusted stamp")
        return list(dict.fromkeys(reasons))

    @property
    def exit_code(self) -> int:
        """One team's bad entry is that team's trouble, and the page says so. These are the page's."""
        if self.entries and all(each.refused for each in self.entries):
            return CheckError.exit_code
        return IncompleteError.exit_code if self.unsettled else 0
