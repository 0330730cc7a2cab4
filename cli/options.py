"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

Release = Annotated[
    str, Argument(metavar="RELEASE", help="A folder, or hf://datasets/OWNER/NAME@REVISION.")
]
Folder = Annotated[Path, Argument(metavar="DIR")]
Output = Annotated[Path, Option("--output", "-o", metavar="PATH", help="Where to write.")]
OptionalOutput = Annotated[
    Path | None,
    Option("--output", "-o", metavar="PATH", help="Where to write, unless it is a dry run."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Only say which calls and tokens to expect.")]
Limit = Annotated[int | None, Option(min=1, metavar="N", help="Stop after the first N.")]
Embedder = Annotated[
    str | None, Option(metavar="NAME", help="An embedding model. [default: a local MiniLM]")
]
EmbedUrl = Annotated[
    str | None, Option(metavar="URL", help="The embedder's server. [default: --base-url]")
]
AllowMissing = Annotated[
    bool, Option("--allow-missing", help="Score missing forecasts as uniform, or as no ideas.")
]
Interval = Annotated[str, Option(metavar="NAME", help="t, or bootstrap.")]
Judgments = Annotated[
    list[Path] | None, Option(metavar="DIR", help="Judgments of ideas. Repeatable.")
]
BaseHome = Annotated[
    str | None, Option(metavar="MODEL", help="Another home of the base model's files.")
]
Json = Annotated[bool, Option("--json", help="Print the report as JSON.")]
Digest = Annotated[
    str | None, Option(metavar="D", help="The release digest that you expect, as sha256:HEX.")
]
Expect = Annotated[
    Literal["release"] | None,
    Option(metavar="release", help="Fail unless the folder is a Foreseal release."),
]
Scope = Annotated[
    str | None, Option(metavar="S", help="A scope of the release. [default: extended, or all]")
]
Sources = Annotated[
    list[str] | None,
    Option("--source", metavar="PATH", help="A source of papers or questions. Repeatable."),
]
Questions = Annotated[
    list[str] | None, Option(metavar="FILE", help="A table of new questions. Repeatable.")
]
Answers = Annotated[
    list[str] | None, Option(metavar="FILE", help="A table of answers. Repeatable.")
]
Private = Annotated[Path | None, Option(metavar="DIR", help="The folder of withheld answers.")]
Memberships = Annotated[
    Path | None, Option(metavar="PATH", help="Imported labels, in place of the directions' terms.")
]
SkipInvalid = Annotated[
    bool, Option("--skip-invalid", help="Report bad source records and go on without them.")
]
AllowRecent = Annotated[
    bool, Option("--allow-recent", help="Accept an `until` of less than 14 days ago.")
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes to use. [default: the cores, up to 8]")
]
Trust = Annotated[
    list[Path] | None, Option(metavar="PEM", help="Trust this timestamp root too. Repeatable.")
]
Signers = Annotated[
    Path | None, Option(metavar="FILE", help="Names and their SSH keys, as in allowed_signers.")
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column", metavar="KEY=NAME", help="The sources' name for one of our keys. Repeatable."
    ),
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="That of tables that are not Unicode. [default: Windows-1252]"),
]
AllowLaterText = Annotated[
    bool,
    Option(
        "--allow-later-text",
        help="Also show text that is undated or from the cutoff on. Scores will say so.",
    ),
]
Show = Annotated[
    list[str] | None,
    Option("--show", metavar="KEY", help="Hand out this key of the questions too. Repeatable."),
]


def pairs(values: list[str] | None) -> dict[str, str]:
    if any("=" not in value for value in values or ()):
        raise BadParameter("write it as KEY=NAME, such as date=first_seen", param_hint="--column")
    return dict(value.split("=", 1) for value in values or ())
