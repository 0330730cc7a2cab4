"""The standings under an auditor's answers, and whether that auditor has a stake in them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from msgspec import to_builtins

from foreseal.evaluate.leaderboard.admission import Admission, Scored
from foreseal.evaluate.leaderboard.boards import PageTables, Tally
from foreseal.evaluate.leaderboard.earlier_rankings import has_same_options
from foreseal.evaluate.leaderboard.results import AuditResult
from foreseal.evaluate.leaderboard.rosters import Rosters
from foreseal.evaluate.leaderboard.titles import id_of, shown, title_of
from foreseal.evaluate.leaderboard.undecided import questions_of
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.what_if import firsts_in, ranks_in, tables_by_id
from foreseal.evaluate.sheets import Sheet
from foreseal.release.organisers import organisers
from foreseal.release.reader import Release
from foreseal.release.trust.audits import with_interests
from foreseal.release.trust.signatures import Signers, key_fingerprint
from foreseal.schemas.rounds import round_scope
from foreseal.support.errors import ForesealError
from foreseal.verify.audits import Audit

_OTHER_QUESTIONS = (
    "An amendment lies between what the auditor answered and the questions or rules that rank."
)

_ONLY_DIFFERENCES = "This audit lists only where it differed, and not what else it answered."

_NO_ANSWERS = "The auditor answered none of the questions on this page."

_UNSCORABLE = (
    "The entries cannot be scored on the auditor's answers; judged ones need judging again."
)


@dataclass
class _Comparison:
    """An auditor's answers against those that rank. `unknown` says why they cannot all be applied."""

    checked: int = 0
    unchecked: int = 0
    other_outcomes: int = 0
    # Those that differ, by scope and then by id.
    answers: dict[str, dict[str, Any]] = field(default_factory=dict)
    unknown: dict[str, None] = field(default_factory=dict)


def under_audit(
    audit: Audit,
    file: str,
    tally: Tally,
    tables: PageTables,
    rosters: Rosters,
    sealed: Collection[str],
) -> AuditResult:
    """What an audit found, and whether any rank moves under its answers.

    `sealed` are the rounds with entries that the page does not hold.
    """
    is_old = tally.rules.format < 3
    found = _as_stated(audit, tally) if is_old else _compared(audit, tally, rosters, sealed)
    try:
        changes = tuple(_changes(tally, tables, found.answers)) if found.answers else ()
    except ForesealError:
        changes = ()
        found.unknown[_UNSCORABLE] = None
    ranking: Literal["same", "differs", "unknown"] = "unknown" if found.unknown else "same"
    of_sources = to_builtins(audit.statement.papers) or {}
    return AuditResult(
        file=file,
        version=audit.audited.recipe.dataset.version,
        auditor=audit.auditor.name,
        key=audit.auditor.key,
        doubt=audit.auditor.doubt,
        papers={kind: len(ids) for kind, ids in of_sources.items() if isinstance(ids, Sequence)},
        checked=found.checked,
        unchecked=found.unchecked,
        other_outcomes=found.other_outcomes,
        ranking="differs" if changes else ranking,
        changes=(*changes, *found.unknown),
    )


def _compared(audit: Audit, tally: Tally, rosters: Rosters, sealed: Collection[str]) -> _Comparison:
    """Against the release that the page shows, whichever version was audited."""
    protocol = rosters.release.protocol
    rounds = {round_scope(name): name for name in (*rosters.closed, *rosters.voided)}
    found = _Comparison()
    agrees: dict[str, bool | None] = {}
    if tally.rules.slice:  # such a page ranks no round
        rounds = {}
    for scope in sorted({*rounds, *(each.entry.scope for each in tally.scored)}):
        release = tally.answers(scope)
        has_same_rules = protocol.meaning(release.recipe) == protocol.meaning(audit.audited.recipe)
        differing = {}
        for held in questions_of(release, scope, rosters):
            if not tally.rules.covers(held.question):
                continue
            id = held.question.id
            theirs = audit.answers.get(id)
            if theirs is not None and not (
                has_same_rules and audit.audited.questions[id] == held.question
            ):
                found.unknown[_OTHER_QUESTIONS] = None
                if not has_same_options(audit.audited.questions[id], held.question):
                    theirs = None
            if theirs is None:
                agrees.setdefault(id, None)
            elif _is_other(release, id, theirs):
                differing[id] = theirs
                agrees[id] = False
            else:
                agrees[id] = agrees.get(id) is not False
        round = rounds.get(scope)
        is_unseen = round in sealed or round in rosters.without_roster
        if differing and is_unseen and round not in rosters.resolved:
            found.unknown[
                f"The auditor answered the round {round}, whose entries are not here."
            ] = None
        elif differing:
            found.answers[scope] = differing

    verdicts = Counter(agrees.values())
    found.checked = verdicts[True] + verdicts[False]
    found.unchecked = verdicts[None]
    found.other_outcomes = verdicts[False]
    if audit.statement.format == 1 and audit.statement.unchecked:
        found.unknown[_ONLY_DIFFERENCES] = None
    elif not found.checked:
        found.unknown[_NO_ANSWERS] = None
    return found


def _is_other(release: Release, id: str, answer: Any) -> bool:
    protocol = release.protocol
    if id not in release.answers:
        return protocol.is_scored(answer)
    return protocol.outcome(answer) != protocol.outcome(release.answers[id])


def _as_stated(audit: Audit, tally: Tally) -> _Comparison:
    """Pages before format 3 apply only the differences from the version that was audited."""
    statement = audit.statement
    other_outcomes = sum(each.changes_outcome for each in statement.answers)
    found = _Comparison(statement.checked, statement.unchecked, other_outcomes)
    for scope in {each.entry.scope for each in tally.scored} if audit.differences else ():
        answered = tally.answers(scope).answers
        found.answers[scope] = {
            id: each for id, each in audit.differences.items() if id in answered
        }
    return found


def _changes(
    tally: Tally, tables: PageTables, answers: Mapping[str, Mapping[str, Any]]
) -> Iterator[str]:
    @cache
    def release_for(scope: str) -> Release:
        release = tally.answers(scope).view()
        release.answers = {**release.answers, **answers.get(scope, {})}
        return release

    def sheets(each: Scored) -> Sequence[Sheet]:
        if (scope := each.entry.scope) not in answers:
            return each.sheets
        return each.scorer(release_for(scope), each.entry, tally.rules.method).sheets

    theirs = tally.under(release_for, sheets).tables("leader")
    before = tables_by_id(tables)
    after = tables_by_id(theirs)
    compared = {id_of(each): each for each in shown(tables.boards, tables.overall)}
    if tally.rules.format >= 3:  # the auditor's answers may make tables that the page lacks
        compared |= {id_of(each): each for each in shown(theirs.boards, theirs.overall)}
    for id, table in compared.items():
        if ranks_in(before.get(id)) != ranks_in(after.get(id)):
            first = firsts_in(after.get(id))
            moves = "the order would change"
            if first and first != firsts_in(before.get(id)):
                moves = f"{listed(tally.rules.wording.all_called(first))} would be first"
            yield f"{title_of(table, tally.rules.wording)}: {moves}."


def with_stakes(
    audit: Audit,
    rosters: Rosters,
    admission: Admission,
    signed: Collection[str],
    signers: Signers | None,
) -> Audit:
    """The same audit, in doubt if its maker has a part in the contest.

    `signed` are the keys that signed the release.
    """
    organised = {key_fingerprint(key) for _, key in organisers(rosters.release) if key}
    keys = {each.key for each in rosters.pledges.values() if each.key}
    keys |= {each.key for each in admission.receipts if each.key}
    names = rosters.teams | {each.name.casefold() for each in admission.entrants}
    parties = {
        "the organiser": organised,
        "a signer of the release": signed,
        "an entrant": keys | names,
    }
    return replace(audit, auditor=with_interests(audit.auditor, signers, parties))
