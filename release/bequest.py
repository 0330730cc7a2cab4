"""What a release hands on to its child, whether `resolve` or `amend` makes that."""

from foreseal.release import layout
from foreseal.release.corrections import own_files
from foreseal.release.reader import Release
from foreseal.support.errors import warn


def bequest(parent: Release) -> dict[str, bytes]:
    """All that the parent kept of its own past, and the maintainer's files."""
    sealed = parent.sealed
    kept = [name for name in sealed.hashes if layout.is_history(name) or name == layout.RETIRED]
    if layout.EVALUATOR in sealed.hashes and not parent.dataset.evaluator:
        warn(
            f"the release's own {layout.EVALUATOR} is not carried on, since that name is Foreseal's"
        )
    return {name: sealed.read(name, None) for name in (*kept, *own_files(parent))}
