"""`recipe.json`: every rule of a release, with defaults filled in and no local path."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Annotated, Any, ClassVar, Self

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, replace

from foreseal.schemas.base import Line, Name, Record, Sha256, whole
from foreseal.schemas.chains import Chain
from foreseal.schemas.times import spell_time, zone_named
from foreseal.support import limits
from foreseal.support.errors import InputError, suggest

Time = Annotated[datetime, Meta(tz=True)]
License = Annotated[
    str, Meta(pattern=whole("[A-Za-z0-9.+_-]+"), description="a licence id such as cc-by-4.0")
]
Repository = Annotated[
    str,
    Meta(
        pattern=whole("[A-Za-z0-9][A-Za-z0-9._-]{0,95}/[A-Za-z0-9_][A-Za-z0-9._-]{0,95}"),
        description="a dataset on the Hub, as OWNER/NAME",
    ),
]
WebAddress = Annotated[
    str,
    Meta(
        pattern=whole("https?://[A-Za-z0-9._~:/?#@!$&*+,;=%()-]{1,2000}"),
        description="a web address such as https://example.org/benchmark",
    ),
]
PackageAddress = Annotated[
    str,
    Meta(
        pattern=whole("(?:git\\+)?https://[A-Za-z0-9._~:/?#@!$&*+,;=%()-]{1,2000}"),
        description="an address that pip installs from, such as git+https://example.org/foreseal.git",
    ),
]
RoundName = Annotated[
    str,
    Meta(
        pattern=whole("[A-Za-z0-9](?:[A-Za-z0-9._-]{0,98}[A-Za-z0-9])?"),
        description="a name of letters, digits, '.', '_' and '-', such as 2027H1 or 2027-01-16",
    ),
]
PublicKey = Annotated[
    str,
    Meta(
        pattern=whole(
            r"(?:ssh|ecdsa|sk)-\S+ AAAA(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)?"
            r"(?: [^\x00-\x1f]*)?"
        ),
        description="a public SSH key, as its .pub file has it: ssh-ed25519 AAAA...",
    ),
]
ZoneName = Annotated[
    str,
    Meta(
        pattern=whole("[A-Za-z][A-Za-z0-9_+/-]{0,63}"),
        description="a time zone such as Europe/Paris or UTC",
    ),
]
# The `rank_by` that asks for the forecast hubs' rule, in place of a metric.
HUB_RULE = "relative_skill"

Key = tuple[str | int, ...]
Flaw = tuple[Key, str]


class About(Record, frozen=True):
    name: Line
    version: Line
    license: License
    description: str = ""
    citation: str = ""
    synthetic: bool = False
    # These are left out of `recipe.json` unless they are set.
    repository: Repository | UnsetType = UNSET
    homepage: WebAddress | UnsetType = UNSET
    maintainer: Line | UnsetType = UNSET
    tool: PackageAddress | UnsetType = UNSET
    files: Annotated[tuple[Line, ...], Meta(max_length=limits.OWN_FILES)] | UnsetType = UNSET
    rank_by: Name | UnsetType = UNSET


class Round(Record, frozen=True, omit_defaults=True):
    """When forecasts are due, and when the roster is. A judged round also names its models.

    Entries go to `inbox`, and only a roster that `organiser` signed counts. With `reveals`, entries
    are time-locked until then, on `chain` or else on quicknet. With `judge_key`, only judgments that
    it signed count, made with `judge_prompts` and `judge_settings`. No outcome can be known before
    `known_from`. The entry `baseline` stands in where a question has no forecast that needs no skill.
    A `plain` round also takes tables that nobody stamped. Its people live in the `timezone`.
    """

    deadline: Time
    closes: Time
    judge: Line | None = None
    embedder: Line | None = None
    inbox: Line | None = None
    organiser: PublicKey | None = None
    reveals: Time | None = None
    chain: Chain | None = None
    judge_key: PublicKey | None = None
    judge_prompts: dict[Name, Sha256] | None = None
    judge_settings: dict[str, Any] | None = None
    known_from: Time | None = None
    baseline: Name | None = None
    plain: bool = False
    timezone: ZoneName | None = None

    @property
    def usual_reveal(self) -> datetime:
        """When no roster can count any more, so that nobody gains by reading the entries."""
        return self.known_from or self.closes


class RoundTable(Record, frozen=True):
    """A round as it is asked for, with defaults left out. A recipe may give `chain` as a file.

    `reveals` is a time, or false for no time-lock, or true for a lock until the usual time.
    """

    deadline: Time | None = None
    closes: Time | None = None
    judge: Line | None = None
    embedder: Line | None = None
    inbox: Line | None = None
    organiser: PublicKey | None = None
    reveals: Time | bool | None = None
    chain: Chain | Line | None = None
    judge_key: PublicKey | None = None
    judge_settings: dict[str, Any] | None = None
    known_from: Time | None = None
    baseline: Name | None = None
    plain: bool | None = None
    timezone: ZoneName | None = None


class Clarification(Record, frozen=True):
    """A note on how to read a question. `added` is by the maintainer's clock."""

    question: Line
    added: Time
    text: Annotated[Line, Meta(max_length=limits.REASON_CHARACTERS)]


# What a new round takes from the last one, unless it says otherwise.
_CARRIED = (
    *("inbox", "organiser", "chain", "judge_key", "judge_settings"),
    *("baseline", "plain", "timezone"),
)


class _Rounds(
    Record, frozen=True, kw_only=True
):  # keyword-only, so that these keys are written last
    rounds: dict[RoundName, Round]
    clarifications: tuple[Clarification, ...] | UnsetType = UNSET


class Recipe(_Rounds, frozen=True):
    """The rules of a release. A protocol's subclass adds one table, named after the protocol."""

    dataset: About

    # How long after its deadline a round closes, unless it says so itself.
    usual_close: ClassVar[timedelta] = timedelta(hours=6)
    # The metrics that `dataset.rank_by` may name. If none is listed, it is not checked.
    ranking_metrics: ClassVar[tuple[str, ...]] = ()
    # A protocol's own keys that not even an amendment can change.
    fixed_keys: ClassVar[tuple[tuple[str, ...], ...]] = ()
    # What a recipe says of itself, on which no score depends.
    descriptive_keys: ClassVar[tuple[tuple[str, ...], ...]] = (("dataset",),)
    # What follows from the other files, so that `verify` works it out and no amendment declares it.
    derived_keys: ClassVar[tuple[tuple[str, ...], ...]] = ()

    @property
    def not_before(self) -> datetime | None:
        """The first moment at which a release with these rules can honestly exist, if they tell."""
        return None

    def flaws(self) -> Iterator[Flaw]:
        """The rules that a schema cannot state, each with the key that breaks it."""
        metric = self.dataset.rank_by
        known = self.ranking_metrics
        if metric and known and metric not in (*known, HUB_RULE):
            yield ("dataset", "rank_by"), f"no task ranks by {metric!r}{suggest(metric, known)}"
        folded = Counter(map(str.lower, self.rounds))
        for name, round in self.rounds.items():
            if round.deadline > round.closes:
                times = f"{spell_time(round.deadline)} and closes {spell_time(round.closes)}"
                message = f"a round needs deadline <= closes, but has the deadline {times}"
                yield ("rounds", name), message
            if round.reveals and round.reveals < round.closes:
                message = f"it must not be before the round closes, at {spell_time(round.closes)}"
                yield ("rounds", name, "reveals"), message
            if round.known_from and round.known_from < round.closes:
                message = f"the round must close by then, but closes at {spell_time(round.closes)}"
                yield ("rounds", name, "known_from"), message
            if round.chain and not round.reveals:
                yield ("rounds", name, "chain"), "it is for a time-lock, and this round has none"
            if folded[name.lower()] > 1:
                yield ("rounds", name), "another round's name differs from this only in case"

    def new_round(self, name: str, asked: RoundTable) -> Round:
        """Fill in a round's defaults. Raises ValueError if it cannot be had."""
        if asked.deadline is None:
            raise ValueError(f"the round {name} needs a deadline, such as 2027-01-13T23:00:00Z")
        closes = asked.closes or asked.deadline + self.usual_close
        if asked.timezone:
            zone_named(asked.timezone)
        round = Round(**asdict(replace(asked, closes=closes, plain=bool(asked.plain))))
        if isinstance(asked.reveals, datetime):
            return round
        return replace(round, reveals=None if asked.reveals is False else round.usual_reveal)

    def with_round(self, name: str, asked: RoundTable) -> Self:
        """The recipe with one more round. Raises ValueError if it cannot be opened."""
        if last := self.rounds.get(self.last_round or ""):
            unstated = [key for key in _CARRIED if getattr(asked, key) is None]
            if asked.reveals is False and "chain" in unstated:
                unstated.remove("chain")
            asked = replace(asked, **{key: getattr(last, key) for key in unstated})
        round = self.new_round(name, asked)
        if last and asked.reveals is None:
            round = replace(round, reveals=_revealed_like(last, round))
        return replace(self, rounds=dict(sorted((self.rounds | {name: round}).items())))

    @property
    def last_round(self) -> str | None:
        return max(self.rounds, key=lambda name: self.rounds[name].deadline, default=None)

    def clarified(self) -> dict[str, list[Clarification]]:
        """The notes on each question, the oldest first."""
        notes = defaultdict(list)
        for each in self.clarifications or ():
            notes[each.question].append(each)
        return dict(notes)

    def advanced(self, until: date | None) -> Self:
        """The recipe of the next release, before it gets its version and any new round."""
        if until is not None:
            raise InputError("--until is for a release of papers")
        return self

    def rewound(self, ancestor: Self) -> Self:
        """The recipe with all that `resolve` may change taken back. It must equal the ancestor's."""
        fixed = ("name", "synthetic", "rank_by", "files")
        about = replace(ancestor.dataset, **{key: getattr(self.dataset, key) for key in fixed})
        rounds = {name: each for name, each in self.rounds.items() if name in ancestor.rounds}
        notes = (self.clarifications or ())[: len(ancestor.clarifications or ())]
        return replace(self, dataset=about, rounds=rounds, clarifications=notes or UNSET)


def _revealed_like(last: Round, round: Round) -> datetime | None:
    """When a round that does not say so reveals, given the round before it."""
    if last.reveals is None:
        return round.usual_reveal if round.chain else None
    if last.reveals == last.usual_reveal:
        return round.usual_reveal
    return round.closes + (last.reveals - last.closes)


# The sorted ids of each named set of questions.
Scopes = dict[str, tuple[str, ...]]


def is_same_key(one: str, other: str) -> bool:
    """Whether two lines hold one public key, whatever their comments."""
    return one.split()[1] == other.split()[1]
