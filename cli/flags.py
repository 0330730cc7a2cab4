"""The keywords that look the same in every command, and the readers of KEY=VALUE flags."""

import re
from typing import Any

from foreseal.support.commands import Flag
from foreseal.support.errors import InputError, excerpt


def pairs(given: list[str], form: str) -> list[tuple[str, str]]:
    """Each KEY=VALUE as a pair. `form` shows how to write one."""
    if any("=" not in each for each in given):
        raise ValueError(f"write it as {form}")
    return [each.partition("=")[::2] for each in given]


def _columns(given: list[str]) -> dict[str, str]:
    return dict(pairs(given, "KEY=NAME, such as date=first_seen"))


def _where(given: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for key, value in pairs(given, "KEY=VALUE, such as task=trend"):
        values.setdefault(key, []).append(value)
    return values


def _request_fields(given: list[str]) -> dict[str, Any]:
    """Each value is JSON. A plain word needs no quotes, which a shell would take away."""
    from foreseal.support import canonical

    fields = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not key or not equals or key in fields:
            raise InputError(f"--extra {excerpt(pair)}: write KEY=JSON, and each key once")
        try:
            fields[key] = canonical.loads(value)
        except ValueError as error:
            if not re.fullmatch(r"[A-Za-z][\w./:-]*", value):
                raise InputError(f"--extra {key}: {canonical.explain(error)}") from None
            fields[key] = value
    return fields


# A command's own Flag for a keyword replaces the one here.
SHARED = {
    "output": Flag("--output -o"),
    "folder": Flag(metavar="DIR"),
    "repo": Flag(metavar="OWNER/NAME"),
    "key": Flag(metavar="SSH_KEY"),
    "trust": Flag(metavar="PEM"),
    "show": Flag(metavar="KEY"),
    "tsa": Flag(metavar="URL"),
    "embed_url": Flag(metavar="URL"),
    "workers": Flag(min=1),
    "limit": Flag(min=1),
    "columns": Flag(metavar="KEY=NAME", read=_columns),
    "where": Flag(metavar="KEY=VALUE", read=_where),
    # These may be Hub addresses, whose // a Path would lose.
    "release": Flag(metavar="RELEASE", kind=str),
    "inbox": Flag(kind=str),
    "sources": Flag(kind=list[str]),
    "questions": Flag(kind=list[str]),
    "answers": Flag(kind=list[str]),
    "documents": Flag(kind=list[str]),
}

# The fields of `Model`, each of which is a flag of any command whose function takes one.
MODEL = {
    "name": Flag("--model", metavar="NAME"),
    "base_url": Flag(metavar="URL"),
    "temperature": Flag(min=0),
    "reply_tokens": Flag(min=1),
    "concurrency": Flag(min=1),
    "max_calls": Flag(min=0),
    "max_tokens": Flag(min=0),
    "timeout": Flag(min=0.01),
    "extra": Flag(metavar="KEY=JSON", read=_request_fields),
}
