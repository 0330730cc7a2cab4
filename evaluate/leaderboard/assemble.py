"""From a manifest and its inputs to every file of a page. `leaderboard` and `verify` both run this."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from msgspec import UNSET
from msgspec.structs import replace

from foreseal.builders.entering import ABOUT_PLAIN_ENTRIES
from foreseal.evaluate.earlier_pages import render as earlier
from foreseal.evaluate.intervals import IntervalMethod, method_named
from foreseal.evaluate.leaderboard.admission import Admission, Scored
from foreseal.evaluate.leaderboard.boards import Tally
from foreseal.evaluate.leaderboard.contest import PageRules, chosen_metric
from foreseal.evaluate.leaderboard.entry_forms import entry_forms
from foreseal.evaluate.leaderboard.exports import exports
from foreseal.evaluate.leaderboard.manifest import AUDITS, PageManifest, place
from foreseal.evaluate.leaderboard.results import IN_DOUBT, Correction, Leaderboard, OpenRound
from foreseal.evaluate.leaderboard.rosters import Rosters
from foreseal.evaluate.leaderboard.round_status import statuses
from foreseal.evaluate.leaderboard.undecided import questions_that_left, sealed_doubts, sealed_teams
from foreseal.evaluate.leaderboard.under_audits import under_audit, with_stakes
from foreseal.evaluate.leaderboard.weighing import Weighing
from foreseal.evaluate.leaderboard.what_if import beside_amended
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.over_time import method_for
from foreseal.evaluate.page.checking import unnamed
from foreseal.evaluate.page.render import render
from foreseal.evaluate.scoring import Scoring
from foreseal.release import layout
from foreseal.release.bundles import Files, under
from foreseal.release.checksums import sha256
from foreseal.release.corrections import amendments, as_ranked
from foreseal.release.reader import Release
from foreseal.release.slices import Slice
from foreseal.release.submissions import ReadOptions
from foreseal.release.trust.anchors import load_signers
from foreseal.release.trust.signatures import AUDIT_NAMESPACE, NAMESPACE
from foreseal.release.trust.timestamps import Trust
from foreseal.schemas.recipe import HUB_RULE
from foreseal.schemas.rounds import round_scope
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError, suggest
from foreseal.support.frames import EntrySource
from foreseal.support.paths import StrPath
from foreseal.verify.audits import read_audit

RESULTS = "results.json"


@dataclass(frozen=True)
class AssembledPage:
    """A leaderboard as it is written out. `files` are all of its folder but the checksums."""

    results: Leaderboard
    files: Files


def assemble(
    release: Release,
    manifest: PageManifest,
    paths: Mapping[str, EntrySource],
    reading: ReadOptions,
    trust: Trust,
    signers: StrPath | None,
    release_signers: Collection[str],
    is_made_again: bool = False,
) -> AssembledPage:
    """Score the inputs, which `paths` finds by their places, and write out the page."""
    # Faults of the release or of the options must stop the command, and not be blamed on entries.
    _ = release.answers, release.questions, release.scopes
    if manifest.scope:
        release.scope(manifest.scope)
    slice_ids = _slice_ids(release, manifest)
    rosters = Rosters(release, trust, manifest)
    if manifest.format == 1:  # its intervals made no allowance for time
        method = method_named(manifest.interval)
    else:
        method = method_for(manifest.interval, release)
    scoring = Scoring.of(release.protocol)
    wording = scoring.wording(release)
    wording.is_earlier = manifest.is_earlier
    places = [place(AUDITS, label) for label in manifest.audits]
    audits = {
        where: read_audit(cast(Path, paths[where]), release, signers, trust) for where in places
    }
    is_strict = manifest.format >= 3
    answers = (audit.answers if is_strict else audit.differences for audit in audits.values())
    audited = {id for each in answers for id in each if release.protocol.is_scored(each[id])}
    ranked = cache(partial(as_ranked, release))
    with TemporaryDirectory() as scratch:
        admission = Admission(
            rosters,
            manifest,
            paths,
            reading,
            signers,
            method,
            audited,
            Path(scratch),
            is_made_again,
        )
        scored = admission.scored
        _require_known(manifest, scored)
        if scored:
            wording.is_of_answers = all(each.entry.submission.gives_answers for each in scored)
        own_rule = chosen_metric(release)
        rank_by = manifest.rank_by or own_rule
        rules = PageRules(
            wording,
            method,
            rank_by,
            manifest.baseline,
            manifest.format,
            own_rule,
            rosters.by_key.shown_as,
            manifest.slice,
            slice_ids,
            release.protocol.is_of_a_hub(release.recipe),
        )
        # A slice's page can hold no receipt, so it blames no team for the lack of one.
        sealed = sealed_teams(rosters, admission) if is_strict and not manifest.slice else {}
        doubts = [*rosters.doubts(), *sealed_doubts(sealed, rosters)]
        tally = Tally(scored, rosters, ranked, rules, doubts)
        tables = beside_amended(tally, tally.tables(manifest.pairs), release)
        if is_strict:
            tables = Weighing(tally, rosters, sealed).tables(tables)
            auditors = load_signers(signers, AUDIT_NAMESPACE)
            for where, each in audits.items():
                audits[where] = with_stakes(each, rosters, admission, release_signers, auditors)
        weighed = [
            under_audit(each, where, tally, tables, rosters, sealed)
            for where, each in audits.items()
        ]

    results = replace(
        empty_results(release, manifest, _command(manifest)),
        entries=tuple(admission.entrants),
        unrevealed={} if manifest.slice else rosters.unrevealed(admission.receipts),
        boards=tables.boards,
        notes=tuple(
            dict.fromkeys(
                (
                    *_notes(wording, manifest, method),
                    *admission.notes,
                    *([ABOUT_PLAIN_ENTRIES] if any(e.plain for e in admission.entrants) else []),
                    *(f"{IN_DOUBT}{each}." for each in doubts),
                )
            )
        ),
        overall=tables.overall,
        open_rounds=tuple(
            OpenRound(name, round.deadline, round.inbox) for name, round in rosters.open.items()
        ),
        audits=tuple(weighed),
        rounds=tuple(statuses(rosters, ranked, manifest.as_of)) if is_strict else UNSET,
    )
    manifest = replace(manifest, left_out=admission.left_out, judged_as=admission.judged_as)
    files = page_files(results, manifest)
    files |= (earlier.render if manifest.is_earlier else render)(results, manifest, tally)
    files |= admission.files
    for name in rosters.open if is_strict else ():
        files |= entry_forms(release, name)
    for where, each in audits.items():
        files |= under(where, each.files)
    return AssembledPage(results, files)


def empty_results(release: Release, manifest: PageManifest, command: str) -> Leaderboard:
    """What any page says of its release and its making, with no entry yet."""
    about = release.recipe.dataset
    return Leaderboard(
        release=release.digest,
        name=about.name,
        version=about.version,
        synthetic=about.synthetic,
        labels=Scoring.of(release.protocol).labels_of(release.recipe),
        interval=manifest.interval,
        command=command,
        entries=(),
        unrevealed={},
        boards=(),
        notes=(),
        amendments=tuple(Correction(a.version, a.reason, a.summary) for a in amendments(release)),
        verified=manifest.verified,
        tool_version=manifest.tool_version,
        slice=manifest.slice or UNSET,
        unnamed=UNSET if manifest.is_earlier else unnamed(manifest, about),
    )


def page_files(results: Leaderboard, manifest: PageManifest) -> dict[str, bytes]:
    """The files that every page has for programs to read."""
    return {
        layout.PAGE: canonical.document(manifest),
        RESULTS: canonical.document(results),
        **exports(results, manifest),
    }


def trusted(trust: Trust, signers: StrPath | None) -> tuple[tuple[str, ...], str | None]:
    """What identifies the roots and signers that were named, whatever their files are called."""
    lists = [load_signers(signers, purpose) for purpose in (NAMESPACE, AUDIT_NAMESPACE)]
    keys = [
        sorted((line.key, line.names) for line in each.lines if not line.is_authority)
        for each in lists
        if each
    ]
    own_roots = tuple(sorted(trust.roots - trust.built_in))
    return own_roots, sha256(canonical.row(keys)) if keys else None


def _slice_ids(release: Release, manifest: PageManifest) -> frozenset[str]:
    """The questions of a page's slice, with those that an amendment took out of the scope."""
    if (part := manifest.slice) is None:
        return frozenset()
    scope = manifest.scope or release.protocol.default_scope
    if scope in map(round_scope, release.recipe.rounds):
        raise InputError(
            "a round is ranked on all its questions, and never on a slice; leave out --scope, and "
            f"pass --period {scope.removeprefix(round_scope(''))}"
        )
    ranked = as_ranked(release, scope)
    asked = part.of(ranked, ranked.scope(scope))
    left = (each.question for each in questions_that_left(ranked, scope))
    asked += [each for each in left if part.admits(ranked, each)]
    return frozenset(each.id for each in asked)


def _require_known(manifest: PageManifest, scored: Sequence[Scored]) -> None:
    metrics = {name for each in scored for sheet in each.sheets for name in sheet.columns}
    if metrics and (metric := manifest.rank_by) and metric not in {*metrics, HUB_RULE}:
        raise InputError(f"--rank-by: no task here ranks by {metric!r}{suggest(metric, metrics)}")
    names = {each.entrant.name for each in scored}
    if (name := manifest.baseline) and name not in names:
        raise InputError(f"--baseline: no scored entry is called {name!r}{suggest(name, names)}")


def _notes(wording: Wording, manifest: PageManifest, method: IntervalMethod) -> Iterator[str]:
    noun = wording.group_noun
    period = wording.period_noun
    has_rounds = bool(wording.release.recipe.rounds) or not wording.is_of_answers
    agreement = (
        f"A difference is clear only if a sign-flip test over the {noun}s agrees. The sentences "
        "allow for how many entered, and the columns do not."
    )
    if method.times:
        subject = "Intervals are 95%. They"
        if not method.widens:
            subject = (
                f"Intervals are 95%, from resampling {noun}s alone. The words better and worse"
            )
        yield (
            f"{subject} allow for dependence within a {noun}, within a {period}, and between "
            f"{period}s that are near in time, in the order of their deadlines or else their names. "
            f"They assume that {period}s far apart are independent. {agreement}"
        )
    else:
        yield (
            f"Intervals are 95%, clustered by {noun}, and assume that {noun}s are independent. "
            f"{agreement}"
        )
    if manifest.format > 1 and has_rounds:
        yield (
            f"A table of one {period} cannot show how {period}s differ, so what it calls clear "
            "holds for those questions' time alone."
        )
    if has_rounds:
        timely = (
            "a prospective entry" if manifest.is_earlier else "an entry under “Made in advance”"
        )
        yield f"Only {timely} is shown to have existed before its outcome."
    yield from Scoring.of(wording.release.protocol).notes(wording.release)


def _command(manifest: PageManifest) -> str:
    """The commands that write the page again, for whoever has the inputs as they were handed in."""

    def bare(label: str) -> str:
        return f"./{label}" if label.startswith("-") else label

    part = manifest.slice or Slice({})
    trust = [word for name in manifest.trust for word in ("--trust", bare(name))]
    is_small = manifest.format < 3 or len(manifest.entries) <= limits.USUAL_PAIRS
    usual_pairs = ("auto", "all") if is_small else ("auto",)
    options = [
        ("--scope", manifest.scope),
        *(("--where", f"{key}={each}") for key, values in part.where.items() for each in values),
        ("--from-cutoff", part.from_cutoff and part.from_cutoff.isoformat()),
        ("--interval", manifest.interval != "t" and manifest.interval),
        ("--rank-by", manifest.rank_by),
        ("--baseline", manifest.baseline),
        ("--pairs", manifest.pairs not in usual_pairs and manifest.pairs),
        *(("--column", f"{key}={name}") for key, name in manifest.columns.items()),
        *(("--judgments", bare(label)) for label in manifest.judgments),
        *(("--audit", bare(label)) for label in manifest.audits),
        ("--signers", manifest.signers and bare(manifest.signers)),
    ]
    words = [
        *map(bare, manifest.entries),
        *(word for flag, value in options if value for word in (flag, value)),
        *trust,
    ]
    if manifest.allow_missing:
        words.append("--allow-missing")
    if manifest.verified and manifest.format == 1:
        words.append("--verify")
    verify = ["verify", "RELEASE", "--expect", "release", "--digest", manifest.release, *trust]
    again = ["leaderboard", "RELEASE", *words, "-o", "page"]
    return f"foreseal {shlex.join(verify)}\nforeseal {shlex.join(again)}"
