"""`submit`: check a forecast, freeze it, and hand in its public part."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from foreseal.release.bundles import read_bundle, receipt_parts
from foreseal.release.hand_ins import from_path
from foreseal.release.inbox import Inbox
from foreseal.release.reader import is_remote, open_release
from foreseal.release.sealed import Broken
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.receipts import check_public
from foreseal.release.trust.ssh_keygen import fingerprint_of
from foreseal.schemas import rounds
from foreseal.schemas.base import Record
from foreseal.schemas.recipe import Round
from foreseal.schemas.rounds import Commitment
from foreseal.support.errors import ForesealError, InputError, excerpt, public
from foreseal.support.frames import Rows, source_of
from foreseal.support.paths import StrPath
from foreseal.verify.forecasts import Examiner
from foreseal.workflows.rounds.freeze import FreezeReport, canonical_forecast, freeze
from foreseal.workflows.rounds.which_round import round_in_time


class SubmitReport(Record, frozen=True):
    """`handed_in` says where the entry is now. `freeze` is null if an earlier try made the receipt."""

    release: str
    synthetic: bool
    team: str
    period: str
    commitment: str
    handed_in: str
    freeze: FreezeReport | None
    warnings: tuple[str, ...]


@public
def submit(
    release: StrPath,
    submission: StrPath | Rows,
    output: StrPath,
    *,
    team: str,
    key: StrPath,
    inbox: StrPath | None = None,
    round: str | None = None,
    tsa: Sequence[str] = (),
    trust: Sequence[StrPath] = (),
    include: Sequence[StrPath] = (),
    chain: StrPath | None = None,
    encoding: str | None = None,
) -> SubmitReport:
    """Freeze a forecast and hand it in. If that fails, the receipt stays and the same call goes on.

    The submission may also be in memory: a DataFrame, a `Dataset` or a list of rows.

    Args:
        release: The release in which the round is open.
        submission: A file of forecasts for the round.
        output: The receipt's folder.
        team: The team's name, in lower-case letters, digits, - and _.
        key: The team's private SSH key, which stands for it in every round.
        inbox: A folder or Hub dataset, in place of the round's own inbox.
        round: The round, if several can still be entered.
        tsa: Addresses of RFC 3161 timestamp authorities, in place of DigiCert and Sigstore.
        trust: PEM files with roots to trust beside the built-in ones.
        include: Files or folders whose hashes to commit to as well.
        chain: The file of the round's drand chain, to accept one other than quicknet.
        encoding: The text encoding of the submission, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.

    Returns:
        The commitment's hash, and where it was handed in.

    Raises:
        CheckError: The deadline has passed.
        InputError: The submission is invalid, there is no inbox, or `output` is another receipt.
        IncompleteError: No authority gave a stamp, or the Hub failed.
    """
    examiner = Examiner(open_release(release), load_trust(trust))
    opened = examiner.release
    receipt = Path(output)
    frozen = None
    if is_frozen := (receipt / "public" / rounds.COMMITMENT).is_file():
        made, forecast = _made_before(examiner, receipt)
        period = round or made.period
        fingerprint = fingerprint_of(key)
        given, _ = canonical_forecast(opened, source_of(submission), period, encoding)
        if (made.team, made.key, forecast) != (team, fingerprint, given):
            raise InputError(
                f"{output}: this is the receipt of another forecast, team or key, and is never "
                "overwritten; choose a new path"
            )
    else:
        period = round_in_time(opened, round, attrgetter("deadline"))
    box = Inbox(inbox or _own_inbox(period, opened.recipe.rounds[period]))
    if not is_remote(box.location):  # the stamp must not wait for the Hub
        box.require()
    if not is_frozen:
        frozen = freeze(
            release,
            submission,
            output,
            team=team,
            round=period,
            tsa=tsa,
            trust=trust,
            include=include,
            key=key,
            chain=chain,
            encoding=encoding,
        )
    if (hand_in := from_path(receipt)).problem:
        raise InputError(f"{output}: {hand_in.problem}")
    try:
        place = public(box.hand_in)(hand_in)
    except ForesealError as error:
        kept = f"{output} is stamped and kept, but not handed in; run the same command again"
        raise type(error)(kept, *error.problems) from None
    others = examiner.keys_before(period).keys.get(team, set()) - {fingerprint_of(key)}
    warnings = [
        f"the key {other} has entered as {team} too; if that was you, enter again with it, since "
        "another key is another team"
        for other in sorted(others)
    ]
    commitment = str(hand_in.commitment)
    synthetic = opened.recipe.dataset.synthetic
    return SubmitReport(
        opened.digest, synthetic, team, period, commitment, place, frozen, tuple(warnings)
    )


def _own_inbox(period: str, round: Round) -> str:
    """A release may name a Hub inbox, but never a folder of this machine."""
    if round.inbox is None:
        raise InputError(f"{period} names no inbox; pass --inbox, or `freeze` and hand in public/")
    if not is_remote(round.inbox):
        raise InputError(
            f"the inbox of {period} is {excerpt(round.inbox)}; pass its folder as --inbox"
        )
    return round.inbox


def _made_before(examiner: Examiner, receipt: Path) -> tuple[Commitment, bytes | None]:
    """The commitment and the forecast of a receipt that an earlier try left."""
    public_part, private, _ = receipt_parts(read_bundle(receipt), receipt)
    with Broken.inside(f"{receipt}/public"):
        pledge = check_public(public_part, examiner.open, examiner.trust)
    return pledge.commitment, private.get(rounds.FORECAST)
