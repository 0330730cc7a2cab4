"""Decides `verify PAGE --release RELEASE`: makes the page again from its folder, and compares.

1. The release must be the one that the page names, and must verify in full. One of the reader's
   signers must have signed it, unless they are all auditors or judges of this page.
2. Roots and signers come from the reader alone. A difference that other ones explain is not called
   forged, and leaves the check incomplete. They never explain another score.
3. Any other difference in the results fails, whichever version made the page.
4. The remaining files are compared only if this version can write them as that one did.
5. No entry of a time-locked round may be absent. Where that cannot be told, the check is incomplete.
6. Standings that are in doubt leave it incomplete, and so does a round that the page takes for open
   and that had closed by the page's own stamp, or else by now.
7. A page is of format 3 if its release is.
8. A page of a slice holds no receipt and ranks no round, and the report says that it is of a slice.
9. A page's archive, if it has one, holds just the page's other files, whichever version made it.

A page on withheld answers holds no entries, and `hidden/check.py` has the rules that take their place.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from foreseal.evaluate.hidden.check import made_again
from foreseal.evaluate.leaderboard.archive import archive_findings
from foreseal.evaluate.leaderboard.assemble import RESULTS, AssembledPage, assemble, trusted
from foreseal.evaluate.leaderboard.instructions import about_a_slice
from foreseal.evaluate.leaderboard.manifest import FORMAT, JSON_LINES, PARQUET, PageManifest
from foreseal.evaluate.leaderboard.results import Leaderboard
from foreseal.evaluate.leaderboard.signing_keys import keys_of_inputs, keys_of_release
from foreseal.release import layout
from foreseal.release.checksums import parse_digest
from foreseal.release.folder import LocalFolder, worker_count
from foreseal.release.reader import Release, open_release
from foreseal.release.sealed import Broken, Sealed, parse_document
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import too_new
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.times import spell_time
from foreseal.support import VERSION, canonical, limits
from foreseal.support.errors import IncompleteError, InputError, excerpt, public
from foreseal.support.paths import StrPath
from foreseal.support.wording import counted
from foreseal.verify.files import check_files
from foreseal.verify.identity import check_identity
from foreseal.verify.page_copies import page_folder
from foreseal.verify.page_release import release_of_page
from foreseal.verify.report import Step, VerifyReport, report_of
from foreseal.verify.steps import verify

# Machines differ in the last digits of a logarithm or a tangent.
_TOLERANCE = 1e-10
_LONG_NUMBER = re.compile(rb"(?<![\d.])(\d{1,20}\.\d{6,20}(?:e-?\d{1,3})?)")
_MOST_SHOWN = 20
# The formats and versions whose pages this version makes again word for word.
_WRITERS = ((1, "0.2.0"), (2, "0.3.0"), (3, "0.4.0"), (FORMAT, VERSION))
_OVERCLAIMS = (
    "Its claims of better and worse: pages of format 1 did not allow for dependence between rounds, "
    "and claimed too much; have the page made again"
)
_UNWEIGHED = (
    "Whether its lead is settled: pages before format 3 do not show what unanswered questions, "
    "skipped ones or a missing roster could change; have the page made again"
)

# Words that a later version may put otherwise, for the same results.
_PROSE = {
    *("command", "notes", "tool_version", "verdict", "warnings"),
    *("cautions", "changes", "doubt", "refused", "summary", "unranked"),
}


@public
def verify_page(
    page: StrPath,
    *,
    release: StrPath,
    digest: str | None = None,
    signers: StrPath | None = None,
    parents: Sequence[StrPath] = (),
    trust: Sequence[StrPath] = (),
    workers: int | None = None,
    entries: Sequence[StrPath] = (),
) -> VerifyReport:
    """Check a leaderboard by making it again from the entries that its folder holds.

    Args:
        page: The folder that `leaderboard` wrote, its `page.zip`, or the address of its Space.
        release: The release that it names: a folder, or a Hub address. Without a revision, that is
            the tag or main that has the page's release, or main for a page on withheld answers.
        digest: The page's own digest, as you got it from a source that you trust.
        signers: An allowed-signers file of the maintainer, judges and auditors whom you trust.
        parents: Ancestors of the release that have the papers which it has withdrawn.
        trust: Timestamp roots to trust, beside the built-in ones.
        workers: How many processes to use.
        entries: For a page on withheld answers: files or folders with its entries. `release` may
            then be a later one, which reveals the answers.

    Returns:
        The verdict and the findings. A failure is a verdict, and raises nothing.

    Raises:
        InputError: A path is not what it should be.
        IncompleteError: The Hub could not be reached.
    """
    check = _PageCheck(release, signers, parents, trust, worker_count(workers), entries)
    check.run(page, None if digest is None else parse_digest(digest))
    return report_of("page", check.steps.values(), check.digest, check.synthetic)


class _PageCheck:
    """The steps of one check. `step` is the one that is under way."""

    folder: LocalFolder

    def __init__(
        self,
        release: StrPath,
        signers: StrPath | None,
        parents: Sequence[StrPath],
        trust: Sequence[StrPath],
        workers: int,
        entries: Sequence[StrPath],
    ) -> None:
        self.entries = entries
        self.location = release
        self.workers = workers
        self.signers = signers
        self.trust = trust
        self.anchors = load_trust(trust)
        self.parents = parents
        self.roots, self.signers_hash = trusted(self.anchors, signers)
        names = ("files", "identity", "release", "results", "rendering")
        self.steps = {name: Step(name) for name in names}
        self.step = self.steps["files"]
        self.digest: str | None = None
        self.synthetic = False

    def run(self, location: StrPath, digest: str | None) -> None:
        with ExitStack() as copies:
            try:
                self.folder = copies.enter_context(page_folder(location, self.step, digest))
            except Broken as broken:
                self.step.findings += broken.findings
            else:
                self._take_steps(digest)

    def _take_steps(self, digest: str | None) -> None:
        """Each step needs the one before it to have found nothing."""
        try:
            sealed, manifest = self._files(digest)
            release = self._release(sealed, manifest)
            results = self._results if manifest.hidden is None else self._hidden_results
            page = results(sealed, manifest, release)
            self._rendering(sealed, manifest, page)
        except Broken as broken:
            self.step.findings += broken.findings
        except IncompleteError as error:
            self.step.whole = False
            self.step.not_checked += error.problems

    def _begin(self, name: str) -> Step:
        if self.step.findings:
            raise Broken
        self.step = self.steps[name]
        self.step.ran = True
        return self.step

    def _files(self, digest: str | None) -> tuple[Sealed, PageManifest]:
        step = self._begin("files")
        inventory = check_files(
            self.folder, step, quick=False, partial=False, workers=self.workers, kind="page"
        )
        sealed = inventory.sealed
        self.digest = inventory.sealed.digest
        # `signers` are judges and auditors, who need not have signed the page itself.
        is_signed = any(name.endswith(".sig") for name in inventory.attestations)
        signers = self.signers if is_signed else None
        check_identity(inventory, self.steps["identity"], digest, signers, self.trust)
        if self.step.findings:
            raise Broken
        if findings := archive_findings(sealed):
            raise Broken(*findings)
        if layout.PAGE not in sealed.hashes:
            message = "a page was expected, but this is not there"
            raise Broken(Finding("missing", layout.PAGE, message))
        if reason := too_new(sealed.document(layout.PAGE, dict), FORMAT):
            raise IncompleteError(f"{layout.PAGE}: {reason}")
        return sealed, sealed.document(layout.PAGE, PageManifest)

    def _release(self, page: Sealed, manifest: PageManifest) -> Release:
        step = self._begin("release")
        if self.entries and manifest.hidden is None:
            raise InputError("--entries is for a page on withheld answers; this one holds its own")
        wanted = manifest.release if manifest.hidden is None else None
        self.location = release_of_page(self.location, wanted, manifest.address, step)
        signers = self.signers if self._names_a_maintainer(page, manifest) else None
        report = verify(
            self.location,
            digest=wanted,
            expect="release",
            signers=signers,
            parents=self.parents,
            trust=self.trust,
            workers=self.workers,
        )
        self.synthetic = report.synthetic
        with Broken.inside("the release"):
            if report.findings:
                raise Broken(*report.findings)
        step.notes += [f"It is about the release {manifest.release}", *report.notes]
        step.whole = bool(report)
        step.not_checked += [f"Of the release: {each}" for each in report.not_checked]
        if self.signers and not signers:
            step.not_checked.append(
                "Who made the release: --signers names only auditors and judges"
            )
        release = open_release(self.location)
        if manifest.format < 3 <= release.dataset.format:
            raise Broken(
                Finding("schema", layout.PAGE, "its format is older than that of its release")
            )
        # The page shows only what its maker had, such as the titles in a corpus.
        absent = set(manifest.absent)
        locate = release.sealed.locate
        nowhere = self.folder.locate(layout.SUMS) / "absent"
        release.sealed.locate = lambda name: nowhere if name in absent else locate(name)
        return release

    def _names_a_maintainer(self, page: Sealed, manifest: PageManifest) -> bool:
        """Whether the reader's list has any key besides those of the page's auditors and judges."""
        if (signers := load_signers(self.signers)) is None:
            return False
        try:
            of_inputs = keys_of_inputs(page, manifest, open_release(self.location))
        except (Broken, InputError):  # `verify` will say what is wrong with the release
            return True
        listed = {each.key for each in signers.lines}
        # Before format 3 the list was for the page alone: its own signature, or its maker's list.
        is_the_makers = self.signers_hash == manifest.signers_hash and not listed.isdisjoint(
            of_inputs
        )
        is_signed = self.steps["identity"].identified_by == "signature"
        if manifest.format < 3 and (is_signed or is_the_makers):
            return False
        return not listed <= of_inputs

    def _results(self, sealed: Sealed, manifest: PageManifest, release: Release) -> AssembledPage:
        step = self._begin("results")
        paths = {}
        for where in manifest.places():
            copies = (manifest.rows_file(where, each) for each in (JSON_LINES, PARQUET))
            paths[where] = self.folder.root / next((c for c in copies if c in sealed.hashes), where)
        signed = set(keys_of_release(release, self.location) if manifest.audits else ())
        try:
            page = assemble(
                release,
                manifest,
                paths,
                replace(manifest.reading, columns={}),  # the page's copies have our own names
                self.anchors,
                self.signers,
                {*signed, *manifest.release_signers},
                is_made_again=True,
            )
        except InputError as error:
            raise Broken(*(Finding("schema", layout.PAGE, p) for p in error.problems)) from None
        # Results may be of any size, but honest ones are about as large as ours.
        most = limits.DOCUMENT_BYTES + 2 * len(page.files[RESULTS])
        stated = parse_document(sealed.read(RESULTS, most), RESULTS, dict)
        made = canonical.parse_row(page.files[RESULTS], dict)
        is_ours = (manifest.format, manifest.tool_version) in _WRITERS
        others = list(self._other_trust(manifest))
        if manifest.format >= 3 and not signed.issubset(manifest.release_signers):
            others.append("the release has a signature that the page does not take into account")
        if others and _trusting(stated) != _trusting(made):
            theirs = _scores(stated)
            ours = _scores(made)
            shared = {key: theirs[key] for key in theirs if key in ours}
            _require_same(shared, {key: ours[key] for key in shared}, is_ours)
            raise IncompleteError(*(f"The standings and the rendered files: {e}" for e in others))
        _require_same(stated, made, is_ours)
        if manifest.slice:
            step.notes.append(about_a_slice(page.results))
        for gap in _locked_out(page.results, release):
            step.lacks(gap)
        if manifest.format > 1:
            for gap in page.results.provisional:
                step.lacks(gap)
        if manifest.format == 1 and _spans_rounds(page.results):
            # A page of a newer release must not get the older, bolder claims by posing as old.
            is_of_its_time = release.dataset.tool_version.startswith(("0.1.", "0.2."))
            step.not_checked.append(_OVERCLAIMS)
            step.whole &= is_of_its_time
        for gap in _out_of_date(page.results, self.steps["identity"].stamped_by):
            step.lacks(gap)
        if manifest.format < 3:
            step.not_checked.append(_UNWEIGHED)
        step.not_checked += _on_trust(page.results, manifest)
        return page

    def _hidden_results(
        self, sealed: Sealed, manifest: PageManifest, release: Release
    ) -> AssembledPage:
        step = self._begin("results")
        stated = sealed.document(RESULTS, dict)
        page = made_again(release, manifest, stated, self.entries, step)
        made = canonical.parse_row(page.files[RESULTS], dict)
        _require_same(stated, made, (manifest.format, manifest.tool_version) in _WRITERS)
        return page

    def _other_trust(self, manifest: PageManifest) -> Iterator[str]:
        for root in sorted(set(manifest.roots) - set(self.roots)):
            yield (
                f"the page's maker trusted the root {root}, which is not built in; pass it as "
                "--trust only if you have your own reason to trust it"
            )
        for root in sorted(set(self.roots) - set(manifest.roots)):
            yield f"you trust the root {root}, and the page's maker did not"
        if self.signers_hash != manifest.signers_hash:
            yield "the page's maker had another list of judges and auditors than your --signers"

    def _rendering(self, sealed: Sealed, manifest: PageManifest, page: AssembledPage) -> None:
        step = self._begin("rendering")
        if (manifest.format, manifest.tool_version) not in _WRITERS:
            raise IncompleteError(
                f"The page's words and tables: Foreseal {manifest.tool_version} wrote them and this "
                f"is {VERSION}, so only {RESULTS} was compared"
            )
        for name in sorted({*sealed.hashes, *page.files} - {RESULTS, layout.PAGE_ARCHIVE}):
            if name not in page.files:
                step.findings.append(Finding("unexpected", name, "it is no part of this page"))
                continue
            made = page.files[name]
            if not _is_alike(sealed.read(name, limits.DOCUMENT_BYTES + len(made)), made):
                message = "it is not what the release and the entries give"
                step.findings.append(Finding("derivation", name, message))


def _require_same(stated: Any, made: Any, is_exact: bool) -> None:
    lines = islice(_differences(stated, made, "", is_exact), _MOST_SHOWN)
    if findings := [Finding("derivation", RESULTS, line) for line in lines]:
        raise Broken(*findings)


def _differences(stated: Any, made: Any, place: str, is_exact: bool) -> Iterator[str]:
    """Unless `is_exact`, the two may differ in their prose, and `made` may have further keys."""
    if isinstance(stated, dict) and isinstance(made, dict):
        keys = {**stated, **made} if is_exact else stated.keys() & (made.keys() - _PROSE)
        for key in keys:
            inner = f"{place} > {key}" if place else key
            if key in stated and key in made:
                yield from _differences(stated[key], made[key], inner, is_exact)
            else:
                yield f"{inner} is {'absent' if key in made else 'no part of the results'}"
    elif isinstance(stated, list) and isinstance(made, list):
        if len(stated) != len(made):
            yield f"{place} has {counted(len(stated), 'item')}, but the entries give {len(made):,}"
            return
        for number, pair in enumerate(zip(stated, made, strict=True), 1):
            if pair[0] != pair[1]:
                yield from _differences(*pair, f"{place} > {number}", is_exact)
    elif stated != made and not _is_close(stated, made):
        yield f"{place} is {excerpt(stated)}, but the entries give {excerpt(made)}"


def _is_close(one: object, other: object) -> bool:
    return (
        isinstance(one, float)
        and isinstance(other, float)
        and math.isclose(one, other, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    )


def _is_alike(stated: bytes, made: bytes) -> bool:
    """Whether two files are the same, but for the last digits of unrounded numbers."""
    if stated == made:
        return True
    theirs = _LONG_NUMBER.split(stated)
    ours = _LONG_NUMBER.split(made)
    numbers = zip(map(float, theirs[1::2]), map(float, ours[1::2]), strict=False)
    return theirs[::2] == ours[::2] and all(_is_close(*pair) for pair in numbers)


def _rows(record: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    """The records under a key of results that may have been edited into any shape."""
    rows = record.get(key)
    return [each for each in rows if isinstance(each, dict)] if isinstance(rows, list) else []


def _trusting(results: Mapping[str, Any]) -> list[list[Any]]:
    """The parts of the results that follow from roots and signers."""
    keys = {
        "entries": ("timing", "authority", "stamped_by", "authenticated", "root", "roster_root"),
        "boards": ("group", "roots"),
        "audits": ("auditor", "key", "doubt"),
    }
    parts = [[row.get(key) for key in keys[part]] for part in keys for row in _rows(results, part)]
    sizes = [len(_rows(board, "standings")) for board in _rows(results, "boards")]
    return [*parts, sizes]


def _scores(results: Mapping[str, Any]) -> dict[str, Any]:
    """Each entry's scores, on whatever footing it stands."""
    files = {f"{e.get('name')} {e.get('scope')}": e.get("file") for e in _rows(results, "entries")}
    scores = {}
    for board in _rows(results, "boards"):
        for each in _rows(board, "standings"):
            file = files.get(f"{each.get('entry')} {board.get('scope')}")
            judge = f", {board['judge']} ({board.get('group')})" if board.get("judge") else ""
            scores[f"{file}, {board.get('task')}{judge}"] = each.get("scores")
    return scores


def _locked_out(results: Leaderboard, release: Release) -> Iterator[str]:
    """Rule 5. With the beacon, every lock was opened, and so what is left is a matter of doubt."""
    yield from results.doubts
    for name, round in release.recipe.rounds.items():
        if round.reveals and (teams := results.unrevealed.get(name)):
            yield (
                f"The entries of {', '.join(teams)} in the round {name}: they are time-locked, and "
                "neither the page nor the release holds the beacon; `foreseal reveal` opens them"
            )
        if round.reveals and round.judge:
            scope = round_scope(name)
            boards = (b for b in results.boards if (b.scope, b.group) == (scope, "prospective"))
            ranked = {each.entry for board in boards for each in board.standings}
            for each in results.entries:
                if (each.scope, each.timing) == (scope, "prospective") and each.name not in ranked:
                    yield f"{each.name} in the round {name}: it has no trusted judgments here"


def _out_of_date(results: Leaderboard, stamped_by: datetime | None) -> Iterator[str]:
    """Rule 6. Otherwise a maintainer could leave a round open for good by never making a new page."""
    moment = stamped_by or datetime.now(UTC)
    for round in results.rounds or ():
        if round.state in ("open", "closing") and round.closes < moment:
            yield (
                f"The round {round.name}: it closed at {spell_time(round.closes)}, and the page takes "
                "it for open, so these standings are out of date; ask for a newer page"
            )


def _spans_rounds(results: Leaderboard) -> bool:
    return any(len(each.by_period) > 1 for table in results.overall for each in table.standings)


def _on_trust(results: Leaderboard, manifest: PageManifest) -> Iterator[str]:
    yield from manifest.unchecked_refusals()
    for round, teams in results.unrevealed.items():
        yield f"Whether {', '.join(teams)} really kept back the entry for the round {round}"
    if any(each.group != "prospective" for each in results.boards):
        yield "Whether a self-reported entry was left off: no roster lists those"
