"""`leaderboard`: score entries on a verified release, and write the sealed page."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import get_args

from foreseal.evaluate.entries import open_for_scoring
from foreseal.evaluate.hidden.scoring_entries import page_on_withheld_answers
from foreseal.evaluate.leaderboard.archive import with_archive
from foreseal.evaluate.leaderboard.assemble import assemble, trusted
from foreseal.evaluate.leaderboard.given import given_entries, given_paths
from foreseal.evaluate.leaderboard.manifest import (
    AUDITS,
    ENTRIES,
    FORMAT,
    JUDGMENTS,
    PageManifest,
    place,
)
from foreseal.evaluate.leaderboard.results import Leaderboard, Pairs
from foreseal.evaluate.leaderboard.round_times import last_moment
from foreseal.evaluate.leaderboard.signing_keys import keys_of_release
from foreseal.release.folder import printable
from foreseal.release.reader import is_remote
from foreseal.release.slices import Slice, Where
from foreseal.release.trust.anchors import load_trust
from foreseal.release.write_seal import require_unsealed, with_seal
from foreseal.support import VERSION, limits
from foreseal.support.atomic import new_folder, require_vacant, write_files
from foreseal.support.errors import InputError, public
from foreseal.support.frames import EntrySource, Rows
from foreseal.support.paths import StrPath


@public
def leaderboard(
    release: StrPath,
    entries: Sequence[StrPath | Rows] | Mapping[str, StrPath | Rows],
    output: StrPath,
    *,
    scope: str | None = None,
    allow_missing: bool = False,
    interval: str = "t",
    judgments: Sequence[StrPath] = (),
    signers: StrPath | None = None,
    trust: Sequence[StrPath] = (),
    audits: Sequence[StrPath] = (),
    rank_by: str | None = None,
    baseline: str | None = None,
    pairs: Pairs = "auto",
    digest: str | None = None,
    columns: Mapping[str, str] | None = None,
    private: StrPath | None = None,
    setting: Sequence[str] = (),
    period: Sequence[str] = (),
    field: Sequence[str] = (),
    cutoff: date | str | None = None,
    from_cutoff: date | str | None = None,
    where: Where | None = None,
) -> Leaderboard:
    """Verify a release, score entries on it, and write a sealed page with their scored rows.

    An entry may also be in memory: a DataFrame, a `Dataset` or a list of rows. To name the entries,
    pass a dict from name to entry. In a list, such rows are named by their `forecaster` column.

    Args:
        release: A folder, or a Hub address.
        entries: Submissions, harnesses' logs and receipts. An invalid one is shown as refused, and
            is not copied.
        output: A new folder.
        scope: The set of questions on which submissions are scored. By default `all`, or for
            papers `extended`.
        allow_missing: Score a submission's missing answer as wrong, and its missing forecast
            as the one that needs no skill.
        interval: How the 95% intervals are made: `t` or `bootstrap`.
        judgments: Folders that `judge` wrote. Each finds its entry by the submission's hash.
        signers: An allowed-signers file of the judges' and auditors' keys.
        trust: Timestamp roots to trust, beside the built-in ones.
        audits: Folders that `audit` wrote.
        rank_by: The metric that ranks the tasks which have it, in place of the release's choice,
            which is then shown beside it.
        baseline: The entry against which relative skill is stated.
        pairs: Which paired differences the results hold: `all`, or those of the `leader`. With
            `auto`, all of them on a board of up to 50 entries.
        digest: The release's digest, as sha256:HEX, from a source that you trust.
        columns: The name that the submissions have for one of our keys, such as `id` or `answer`.
        private: The folder of the release's withheld answers, to rank on those. The page then holds
            only hashes and rounded scores. A file's name is its team, and so is a folder of files.
        setting: Rank only on the questions of these settings, such as `forecast` or `state`. This
            and the next five make a slice, whose page takes no receipt.
        period: Only those of these periods or rounds.
        field: Only those of these fields.
        cutoff: Only those with this cutoff.
        from_cutoff: Only those with a cutoff from this day on.
        where: Only those with these values of any other keys.

    Returns:
        What `results.json` holds. Read its `exit_code`.

    Raises:
        CheckError: The release or an audit was changed, or the release is not the one expected.
        IncompleteError: The release could not be verified in full.
        InputError: An option is wrong, there are too many entries, or `output` is taken.
    """
    if pairs not in get_args(Pairs):
        raise InputError(f"--pairs takes auto, all or leader, not {pairs!r}")
    entered = given_entries(entries)
    given: dict[str, Mapping[str, EntrySource]] = {
        ENTRIES: {label: each.source for label, each in entered.items()},
        JUDGMENTS: given_paths(judgments),
        AUDITS: given_paths(audits),
    }
    if len(given[ENTRIES]) > limits.PAGE_ENTRIES:
        raise InputError(f"a page takes at most {limits.PAGE_ENTRIES:,} entries; make several")
    part = Slice.given(where, cutoff, from_cutoff, setting=setting, period=period, field=field)
    if private is not None and part:
        raise InputError("a slice would give withheld answers away, so --private takes none")
    if private is not None:
        _require_plain(
            Path(private),
            Path(output),
            judgments=judgments,
            audit=audits,
            signers=signers,
            baseline=baseline,
        )
    require_unsealed(Path(output))
    require_vacant(Path(output))
    opened = open_for_scoring(release, digest, True, trust)
    anchors = load_trust(trust)
    roots, signers_hash = trusted(anchors, signers)
    manifest = PageManifest(
        format=FORMAT,
        tool_version=VERSION,
        release=opened.digest,
        address=str(release) if is_remote(release) else None,
        absent=(),
        verified=True,
        entries=tuple(given[ENTRIES]),
        judgments=tuple(given[JUDGMENTS]),
        audits=tuple(given[AUDITS]),
        left_out={},
        scope=scope,
        allow_missing=allow_missing,
        interval=interval,
        rank_by=rank_by,
        baseline=baseline,
        pairs=pairs,
        trust=tuple(given_paths(trust)),
        roots=roots,
        signers=printable(Path(signers).name) if signers else None,
        signers_hash=signers_hash,
        release_signers=keys_of_release(opened, release) if given[AUDITS] else (),
        as_of=last_moment(opened, datetime.now(UTC)),
        columns=dict(sorted((columns or {}).items())),
        slice=part,
    )
    paths = {place(kind, label): path for kind in given for label, path in given[kind].items()}
    if private is None:
        page = assemble(
            opened, manifest, paths, manifest.reading, anchors, signers, manifest.release_signers
        )
    else:
        page = page_on_withheld_answers(opened, manifest, entered, Path(private))
    with new_folder(Path(output)) as root:
        write_files(root, with_seal(with_archive(page.files)))
    return page.results


def _require_plain(private: Path, output: Path, **others: object) -> None:
    """A page on withheld answers takes none of these other options."""
    if given := [name for name, value in others.items() if value]:
        raise InputError(f"--{given[0]} does not apply to a page on withheld answers")
    if output.resolve().is_relative_to(private.resolve()):
        raise InputError(
            f"{output}: a page is for publishing, so put it outside the private folder"
        )
