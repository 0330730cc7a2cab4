"""The options that pick out part of a scope."""

from collections import defaultdict
from typing import Annotated

from typer import BadParameter, Option

Setting = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only forecast, or only state questions.")
]
Period = Annotated[
    list[str] | None, Option(metavar="P", help="Only this period or round. Repeatable.")
]
Field = Annotated[list[str] | None, Option(metavar="F", help="Only this field. Repeatable.")]
Cutoff = Annotated[str | None, Option(metavar="DATE", help="Only the questions with this cutoff.")]
FromCutoff = Annotated[
    str | None, Option(metavar="DATE", help="Only the questions with a cutoff from this day on.")
]
Where = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help="Only the questions with this value of a key. Repeatable."),
]


def values_by_key(pairs: list[str] | None) -> dict[str, list[str]]:
    values = defaultdict(list)
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise BadParameter("write it as KEY=VALUE, such as task=trend", param_hint="--where")
        values[key].append(value)
    return values
