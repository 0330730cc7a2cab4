"""Decides which of the plain tables and form rows that were handed in count for a round.

1. A table is one team's, which is called after the file. It must be a valid submission.
2. A form's export has a row for each person. A row counts if it is valid and its time is by the
   deadline. Only the inbox's owner can hand one in, so a pull request cannot.
3. A team is its sender, where that is known: an e-mail address, or an account on the Hub. Of a
   team's rows or pull requests, the last that counts is its entry.
4. Differing tables with one name and no sender may be rivals', so each is entered. The one whose file
   has just that name is the team's, and each other gets a sender of its own. If nothing shows which
   of one sender's tables came last, none counts.
5. An address is never published. Only a hash of it is, which is keyed with the organiser's secret.
"""

import hmac
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePath

from foreseal.release.checksums import sha256
from foreseal.release.corrections import as_ranked
from foreseal.release.form_exports import FormExport, FormRow, read_export
from foreseal.release.hand_ins import HandIn
from foreseal.release.reader import Release
from foreseal.release.submissions import OR_SCORE_FEWER, canonical_rows, read_forecasts
from foreseal.release.team_names import ADDRESS, NAMELESS, team_name, team_of_file
from foreseal.schemas.rounds import Plain, Refusal, round_scope
from foreseal.schemas.times import spell_time
from foreseal.support import canonical
from foreseal.support.errors import InputError

_REPLACED = "a later entry with its sender or its name has replaced it"
_NOT_PLAIN = "this is no receipt, and the round takes no plain tables; enter with `foreseal submit`"


@dataclass(frozen=True)
class PlainEntry:
    """A valid table or row, from the hand-in called `source`. A row was `sent` at some time."""

    name: str
    source: str
    team: str
    plain: Plain
    forecast: bytes
    sent: datetime | None = None
    request: int = 0


@dataclass
class PlainChoice:
    """The entries that count, and the refusals by the names of their tables or rows.

    `exports` are the names of the hand-ins that are exports of a form, and `unusable` says what is
    wrong with any such one as a whole. `namesakes` are the entries that are teams of their own by rule 4.
    """

    entered: list[PlainEntry] = field(default_factory=list)
    refused: dict[str, Refusal] = field(default_factory=dict)
    exports: set[str] = field(default_factory=set)
    unusable: dict[str, str] = field(default_factory=dict)
    namesakes: set[str] = field(default_factory=set)
    disputes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plain_forecast(release: Release, period: str, data: bytes, name: str) -> bytes:
    """A table as a receipt holds it. Raises InputError if it is no valid entry."""
    scope = round_scope(period)
    ranked = as_ranked(release, scope)
    return canonical_rows(ranked, read_forecasts(ranked, data, name, scope), ranked.scope(scope))


def is_export_of(table: HandIn, release: Release, period: str) -> bool:
    """Whether it is the export of a form with a round's questions, or is too damaged to tell."""
    try:
        files = table.files().items() if table.table else ()
        return any(read_export(release, period, data, file) for file, data in files)
    except InputError:
        return True


def choose_plain(
    tables: Iterable[HandIn], release: Release, period: str, secret: Callable[[], bytes]
) -> PlainChoice:
    choice = PlainChoice()
    reader = _Reader(release, period, secret, choice)
    teams = defaultdict(list)
    for table in tables:
        for each in reader.entries(table):
            teams[each.plain.sender or each.team].append(each)
    for rivals in teams.values():
        _choose(rivals, choice)
    return choice


def _choose(rivals: list[PlainEntry], into: PlainChoice) -> None:
    """Rules 3 and 4, for the entries of one sender or one name."""
    rows = sorted((each for each in rivals if each.sent), key=lambda each: str(each.sent))
    tables = sorted((each for each in rivals if not each.sent), key=_claim_to_the_name)
    latest = max((each.request for each in tables), default=0)
    finalists: dict[bytes, PlainEntry] = {}
    for each in [each for each in tables if each.request == latest] + rows[-1:]:
        finalists.setdefault(each.forecast, each)
    for each in rivals:
        if each.forecast not in finalists:
            into.refused[each.name] = Refusal(each.team, None, _REPLACED)

    first, *others = finalists.values()
    names = ", ".join(each.name for each in finalists.values())
    if others and first.plain.sender:
        reason = f"{first.team} has several plain entries, and nothing shows which came last"
        into.disputes.append(f"{reason}; keep one of {names}")
        into.refused |= {
            each.name: Refusal(first.team, None, reason) for each in finalists.values()
        }
        return
    into.entered += [first, *map(_as_a_namesake, others)]
    if others:
        into.namesakes |= {each.name for each in others}
        into.warnings.append(
            f"{names} differ and are all called {first.team}, so each is a team; if they are one "
            "team's, keep only its last"
        )


def _claim_to_the_name(table: PlainEntry) -> tuple[bool, int, str]:
    """The best claim comes first: red.csv, then Red.csv, then red (1).csv."""
    file = PurePath(table.name)
    return file.stem != table.team, len(file.stem), table.name


def _as_a_namesake(entry: PlainEntry) -> PlainEntry:
    sender = sha256(f"file {entry.name}".encode(errors="replace"))
    return replace(entry, plain=Plain(entry.plain.forecast, entry.plain.file, sender))


@dataclass(frozen=True)
class _Reader:
    """Gives each table's valid entries, and notes the rest in `choice`."""

    release: Release
    period: str
    secret: Callable[[], bytes]
    choice: PlainChoice

    def entries(self, table: HandIn) -> list[PlainEntry]:
        try:
            if not self.release.recipe.rounds[self.period].plain:
                raise InputError(_NOT_PLAIN)
            [(file, data)] = table.files().items()
            try:
                forecast = plain_forecast(self.release, self.period, data, file)
            except InputError:
                if export := self._export(table, data, file):
                    return self._rows(table, export)
                raise
            if ADDRESS.search(file):
                raise InputError("its name would be published; call it after the team")
        except InputError as error:
            self.choice.refused[table.name] = Refusal(None, None, _cause(error))
            return []
        sender = sha256(f"hub {table.account}".encode()) if table.account else None
        plain = Plain(sha256(forecast), sha256(data), sender)
        team = team_of_file(file, self.period)
        return [PlainEntry(table.name, table.name, team, plain, forecast, request=table.request)]

    def _export(self, table: HandIn, data: bytes, file: str) -> FormExport | None:
        if table.account:
            return None
        try:
            return read_export(self.release, self.period, data, file)
        except InputError as error:
            self.choice.unusable[table.name] = _cause(error)
            raise

    def _rows(self, table: HandIn, export: FormExport) -> list[PlainEntry]:
        self.choice.exports.add(table.name)
        self.choice.warnings += export.warnings
        entries = []
        for row in export.rows:
            name = f"{table.name}, row {row.line}"
            sender = self._sender(row.address) if row.address else None
            team = team_name(row.name) if row.name else sender and NAMELESS + sender[:8]
            try:
                forecast = self._forecast(row)
            except InputError as error:
                self.choice.refused[name] = Refusal(team, None, _cause(error))
            else:
                plain = Plain(sha256(forecast), None, sender)
                entries.append(PlainEntry(name, table.name, str(team), plain, forecast, row.sent))
        return entries

    def _sender(self, address: str) -> str:
        """Rule 5. Without the secret, anyone could test a guess at the address."""
        return hmac.digest(self.secret(), address.encode(errors="replace"), "sha256").hex()

    def _forecast(self, row: FormRow) -> bytes:
        if row.problem or not row.sent:
            raise InputError(str(row.problem))
        if row.sent > self.release.recipe.rounds[self.period].deadline:
            raise InputError(f"it was sent at {spell_time(row.sent)}, after the deadline")
        if not row.answers:
            raise InputError("it answers no question")
        try:
            return plain_forecast(self.release, self.period, canonical.rows(row.answers), "")
        except InputError as error:
            # The lines are those of the rows that we made, and would mislead.
            raise InputError(error.problems[-1].partition(": ")[2]) from None


def _cause(error: InputError) -> str:
    first, *others = (each.removesuffix(OR_SCORE_FEWER) for each in error.problems)
    return f"{first} (and {len(others):,} more)" if others else first
