"""Commands that make and check releases."""

import functools
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.models import takes_model
from foreseal.cli.terminal import say, show

app = Typer()


@app.command()
@takes_model
def init(
    folder: options.Folder,
    protocol: Annotated[
        str, Option(metavar="NAME", help="attention, or questions for a question set of your own.")
    ] = "attention",
    example: Annotated[
        str | None,
        Option(metavar="NAME", help="cs-cl: 16 model-written fields."),
    ] = None,
    draft: Annotated[
        str | None, Option(metavar="FIELD", help="Have a model draft this field's codebook.")
    ] = None,
    term: Annotated[
        list[str] | None, Option(metavar="T", help="A term of the drafted field. Repeatable.")
    ] = None,
    sources: options.Sources = None,
    model: "foreseal.Model | None" = None,
) -> None:
    """Write a starter recipe, or draft a codebook."""
    written = foreseal.init(
        folder,
        protocol=protocol,
        example=example,
        draft=draft,
        terms=term or (),
        sources=sources or (),
        model=model,
    )
    say(*(f"Wrote {path}" for path in written))
    if draft:
        say("It is a model's draft: read and edit it before you build.")
    elif example:
        say("The codebooks are model-written, and no person has checked them.")
        say(f"Run `foreseal harvest --set cs:cs:CL -o {folder / 'papers'}`,")
        say(f"then `foreseal terms` and `foreseal build` on {written[0]}.")
    elif (folder / "papers").is_dir():
        say(f"Put papers in {folder / 'papers'}, then run `foreseal build` on {written[0]}.")
    else:
        say(f"Edit them, then run `foreseal build` on {written[0]}.")


@app.command()
def build(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="A TOML recipe, or a recipe.json.")],
    output: options.Output,
    sources: options.Sources = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    memberships: options.Memberships = None,
    answers: options.Answers = None,
    private: options.Private = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Save the report as JSON.")] = None,
    skip_invalid: options.SkipInvalid = False,
    allow_recent: options.AllowRecent = False,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Build a sealed release from a recipe."""
    built = foreseal.build(
        recipe,
        output,
        sources=sources or (),
        columns=options.pairs(columns),
        encoding=encoding,
        memberships=memberships,
        answers=answers or (),
        private=private,
        report=report,
        skip_invalid=skip_invalid,
        allow_recent=allow_recent,
        workers=workers,
    )
    show(built, as_json, describe.build)


@app.command()
def seal(
    folder: options.Folder,
    force: Annotated[
        bool,
        Option(
            "--force",
            help="Replace a seal that is attested or is not Foreseal's, or seal LFS pointers.",
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Write SHA256SUMS for any dataset folder."""
    show(foreseal.seal(folder, force=force), as_json, describe.seal)


@app.command()
def verify(
    release: Annotated[
        str, Argument(metavar="PATH", help="A folder, or hf://datasets/OWNER/NAME@REVISION.")
    ],
    quick: Annotated[bool, Option("--quick", help="Stop after the hashes and identity.")] = False,
    partial: Annotated[bool, Option("--partial", help="Skip files that are absent.")] = False,
    digest: options.Digest = None,
    expect: options.Expect = None,
    signers: options.Signers = None,
    parent: Annotated[
        list[str] | None,
        Option(metavar="RELEASE", help="An ancestor that has a paper withdrawn since. Repeatable."),
    ] = None,
    of_release: Annotated[
        str | None,
        Option("--release", metavar="RELEASE", help="The release of a page, receipt or roster."),
    ] = None,
    trust: options.Trust = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Check a release and derive its answers again. Or check a page, receipt or roster."""
    if of_release and (quick or partial):
        raise BadParameter("--release always checks in full", param_hint="--quick or --partial")
    check = functools.partial(foreseal.verify, quick=quick, partial=partial, expect=expect)
    if of_release:
        from foreseal.workflows.verify_against import verify_against

        check = functools.partial(verify_against, release=of_release)
    report = check(
        release,
        digest=digest,
        signers=signers,
        parents=parent or (),
        trust=trust or (),
        workers=workers,
    )
    show(report, as_json, describe.verify)
    raise Exit(report.exit_code)
