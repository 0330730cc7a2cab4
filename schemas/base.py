"""What all records share."""

from importlib import import_module
from typing import Annotated, ClassVar

from msgspec import Meta, Struct


def whole(pattern: str) -> str:
    # In Python, `$` alone would let a final line feed through.
    return rf"^(?:{pattern})$(?!\n)"


NAME_PATTERN = "[a-z0-9_-]{1,100}"
NAME_RULE = "1 to 100 lower-case ASCII letters, digits, '-' and '_'"

Name = Annotated[str, Meta(pattern=whole(NAME_PATTERN), description=NAME_RULE)]
Line = Annotated[str, Meta(pattern=whole(r"[^\x00-\x1f]+"), description="one line of text")]
Sha256 = Annotated[str, Meta(pattern=whole("[0-9a-f]{64}"))]
Digest = Annotated[str, Meta(pattern=whole("sha256:[0-9a-f]{64}"))]
Count = Annotated[int, Meta(ge=0)]


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    """An immutable record with exactly the keys that it declares."""

    # The module whose `blocks` lays it out in a notebook. Only a notebook loads that.
    _shown_by: ClassVar[str] = "foreseal.support.notebook"

    def _repr_html_(self) -> str:
        frame = import_module(Record._shown_by)
        return str(frame.document(import_module(self._shown_by).blocks(self)))
