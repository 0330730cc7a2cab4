"""An inbox: a folder or a Hub dataset to which teams hand in the public parts of their receipts.

On the Hub an entry arrives as a pull request. None is ever merged, since its author could push
again between the check and the merge: the bytes that were checked are copied to main.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from foreseal.release.bundles import ARCHIVES, Files, under
from foreseal.release.checksums import check_path
from foreseal.release.folder import require_folder
from foreseal.release.hand_ins import HandIn, belongs_in_public, require_small, unpacked
from foreseal.release.layout import ROSTERS, is_clutter, is_reserved
from foreseal.release.stores import (
    LONG_PATH,
    FolderStore,
    HubStore,
    Listing,
    Store,
    open_store,
    unreadable,
)
from foreseal.schemas import rounds
from foreseal.schemas.rounds import Commitment, InboxState
from foreseal.support import canonical, limits
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.paths import StrPath

# The inbox's folders. Entries may lie anywhere but in those after the first, which `advance` fills.
ENTRIES = "entries"
RECEIPTS = "receipts"
JUDGMENTS = "judgments"
REPLIES = "replies"
_OURS = tuple(f"{name}/" for name in (ROSTERS, RECEIPTS, JUDGMENTS, REPLIES))
# A path within a folder that `folder_of` named.
_FILED = re.compile(rf"{ENTRIES}/(?P<period>[^/]+)/[^/]+-[0-9a-f]{{32}}/")


_TOO_MANY = f"it was not read, since a pull request may hold {limits.HAND_INS_A_REQUEST} entries"


@dataclass(frozen=True)
class Request:
    """A pull request at one commit, with the hand-ins that it would add or change.

    `failure` is why it could not be fetched, which says nothing of its content.
    """

    number: int
    commit: str = ""
    hand_ins: Sequence[HandIn] = ()
    failure: str | None = None


class Inbox:
    def __init__(self, location: StrPath) -> None:
        self.location = location
        self.store = open_store(location)

    def require(self) -> None:
        if isinstance(self.store, FolderStore):
            require_folder(self.store.root)
        elif not self.store.commit:
            raise InputError(f"{self.location}: there is no such inbox yet, or it is private")

    def read(
        self, period: str, only_open: bool = True, skip_unfetched: bool = False
    ) -> tuple[list[HandIn], InboxState]:
        """All that was handed in for a round, and what a roster records of it."""
        self.require()
        proposed: list[HandIn] = []
        for request in self.requests(only_open):
            if request.failure and not skip_unfetched:
                raise IncompleteError(f"pull request #{request.number}: {request.failure}")
            unfetched = HandIn(f"#{request.number}", f"#{request.number} could not be fetched")
            proposed += [unfetched] if request.failure else request.hand_ins
        # Main is read last, since another command may be moving requests onto it.
        self.store = open_store(self.location)
        listing = self.store.listing()
        for shared in (ENTRIES, f"{ENTRIES}/{period}"):
            if reason := listing.passed_over.get(shared):
                raise IncompleteError(
                    f"{self.location}/{shared}: {reason}; it holds every team's entry, so mend that"
                )
        handed_in = *_kept(self.store, listing, [period]), *proposed
        found = [each for each in handed_in if each.period in (period, None)]
        digests = sorted({each.digest for each in found if each.digest})
        return found, InboxState(self.store.commit, tuple(digests))

    def kept(self, periods: Collection[str]) -> list[HandIn]:
        """The hand-ins in the inbox itself, but for those that are filed under other rounds."""
        return _kept(self.store, self.store.listing(), periods)

    def requests(self, only_open: bool = True) -> Iterator[Request]:
        if not isinstance(self.store, HubStore) or not (main := self.store.snapshot):
            return
        for number in self.store.hub.requests(only_open):
            head = HubStore(self.store.hub, f"refs/pr/{number}")
            try:
                tree = head.snapshot.tree if head.snapshot else {}
                new = [name for name, file in tree.items() if main.tree.get(name) != file]
                found = _hand_ins(head, head.sizes(), new, f"#{number} ")
                taken = list(islice(found, limits.HAND_INS_A_REQUEST))
                if extra := next(found, None):
                    taken.append(HandIn(extra.name, _TOO_MANY))
                request = Request(number, str(head.commit), taken)
            except InputError:  # its branch was deleted
                request = Request(number)
            except (IncompleteError, OSError) as error:
                request = Request(number, failure=str(error))
            yield request

    def keep(self, hand_in: HandIn) -> bool:
        """File a hand-in in the inbox itself, as only the inbox's owner can on the Hub."""
        return self.store.add(folder_of(hand_in), hand_in.files())

    def hand_in(self, hand_in: HandIn) -> str:
        """Hand in as a team, unless that was done already. Returns where it is now."""
        self.require()
        folder = folder_of(hand_in)
        if not isinstance(self.store, HubStore):
            self.keep(hand_in)
        elif not self.store.has(folder):
            hub = self.store.hub
            title = f"Enter {folder}"
            waiting = (
                number for number, each in hub.requests(only_open=True).items() if each == title
            )
            number = next(waiting, None) or hub.propose(title, under(folder, hand_in.files()))
            return f"pull request #{number} of {self.location}"
        return f"{str(self.location).rstrip('/')}/{folder}"


def folder_of(hand_in: HandIn) -> str:
    commitment = canonical.parse_document(hand_in.files()[rounds.COMMITMENT], Commitment)
    return f"{ENTRIES}/{commitment.period}/{commitment.team}-{str(hand_in.digest)[:32]}"


def _kept(store: Store, listing: Listing, periods: Collection[str]) -> list[HandIn]:
    filed = {name: _FILED.match(name) for name in listing.sizes}
    names = [name for name, ours in filed.items() if not ours or ours["period"] in periods]
    return [*_hand_ins(store, listing.sizes, names), *_passed_over(listing)]


def _hand_ins(
    store: Store, sizes: Mapping[str, int], names: Collection[str], prefix: str = ""
) -> Iterator[HandIn]:
    """Each folder with a commitment, and each archive. Nothing too large is ever fetched."""
    parts = defaultdict[str, dict[str, str]](dict)

    def read(label: str, paths: dict[str, str]) -> Files:
        require_small(label, [sizes[path] for path in paths.values()])
        if problem := next(filter(None, map(_name_problem, paths.values())), None):
            raise InputError(problem)
        try:
            return {name: store.read(path) for name, path in paths.items()}
        except OSError as error:
            if not isinstance(store, FolderStore):  # then the fault is this machine's
                raise
            raise InputError(unreadable(error)) from None

    def unpack(label: str, path: str) -> Files:
        return unpacked(read(label, {path: path})[path], label)

    for path in sorted(filter(_may_hold_entry, names)):
        folder, name = posixpath.split(path)
        if posixpath.basename(folder) == rounds.STAMPS:
            folder = posixpath.dirname(folder)
            name = f"{rounds.STAMPS}/{name}"
        if belongs_in_public(name):
            parts[folder][name] = path
        elif name.lower().endswith(ARCHIVES):
            yield HandIn.among(label := _label(prefix + path), partial(unpack, label, path))
    for folder, paths in parts.items():
        if rounds.COMMITMENT in paths:
            yield HandIn.among(label := _label(prefix + folder), partial(read, label, paths))


def _passed_over(listing: Listing) -> Iterator[HandIn]:
    """A refusal for each place that may hold an entry, and that could not be looked into."""
    for path, reason in listing.passed_over.items():
        if f"{path}/".startswith(_OURS):
            continue
        receipt, last = posixpath.split(path)
        # `freeze` lets only its owner read private/, and an entry does not need it.
        has_public = posixpath.join(receipt, "public", rounds.COMMITMENT) in listing.sizes
        if last != "private" or not has_public:
            yield HandIn(_label(path), reason)


def _may_hold_entry(path: str) -> bool:
    return not path.startswith(_OURS) and not is_clutter(path) and not is_reserved(path)


def _name_problem(path: str) -> str | None:
    """A name that some file system would refuse is never fetched."""
    try:
        check_path(path)
    except ValueError as error:
        return str(error)
    if not path.isprintable():
        return "its path has a character that does not print"
    has_long_part = any(len(part.encode()) > 200 for part in path.split("/"))
    if has_long_part:
        return "a name in its path is longer than the limit of 200 bytes"
    return LONG_PATH if len(path.encode()) > limits.HAND_IN_PATH_BYTES else None


def _label(path: str) -> str:
    """A path as a report can show it."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in path)
