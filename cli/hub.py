"""Commands that move releases to and from the Hub, and compare them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec.structs import asdict
from typer import Argument, Exit, Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.terminal import show
from foreseal.protocols.papers.reports import PaperDiffReport
from foreseal.schemas.amendments import Changes

app = Typer()

Repo = Annotated[str, Argument(metavar="OWNER/NAME", help="A dataset repository.")]


@app.command()
def publish(
    release: Annotated[Path, Argument(metavar="RELEASE", help="Any sealed folder.")],
    repo: Repo,
    tag: Annotated[str, Option("--tag", metavar="TAG", help="The new tag. One is never moved.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Only check, and list the changes.")] = False,
    private: Annotated[bool, Option("--private", help="The repository must be private.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite main, even if it holds something else.")
    ] = False,
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Verify a release, commit it to the Hub, and tag it."""
    report = foreseal.publish(
        release, repo, tag=tag, dry_run=dry_run, private=private, replace=replace, trust=trust or ()
    )
    show(report, as_json, _published)


@app.command()
def download(
    repo: Repo,
    revision: Annotated[str, Option(metavar="REV", help="A tag, branch or commit.")],
    output: options.Output,
    digest: options.Digest = None,
    expect: options.Expect = None,
    no_corpora: Annotated[
        bool,
        Option("--no-corpora", help="Leave out corpora/, which `score --digest` does not need."),
    ] = False,
    signers: options.Signers = None,
    trust: options.Trust = None,
    as_json: options.Json = False,
) -> None:
    """Download a release from the Hub, and verify it."""
    report = foreseal.download(
        repo,
        output,
        revision=revision,
        digest=digest,
        expect=expect,
        corpora=not no_corpora,
        signers=signers,
        trust=trust or (),
    )
    show(report, as_json, _downloaded)
    raise Exit(report.exit_code)


@app.command()
def diff(
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
    as_json: options.Json = False,
) -> None:
    """Show what changed, and whether scores are comparable."""
    show(foreseal.diff(old, new), as_json, _compared)


def _published(report: "foreseal.PublishReport") -> Iterator[str]:
    changes = {"add": report.added, "change": report.changed, "delete": report.deleted}
    counts = ", ".join(f"{len(paths):,} to {verb}" for verb, paths in changes.items())
    if report.dry_run:
        yield f"Dry run for {report.repo}, tag {report.tag}: {counts}"
        yield from (f"  {verb:6} {path}" for verb, paths in changes.items() for path in paths)
    else:
        yield f"Published {report.repo}, tag {report.tag}"
        yield from describe.section("Deleted from main", report.deleted)
    yield from describe.synthetic(report.synthetic)
    yield from describe.section("Warnings", report.warnings)
    if report.commit:
        yield f"Commit {report.commit}"
    yield f"Digest {report.digest}"
    if report.commit:
        yield from (
            "Announce the digest outside the Hub, with this command:",
            f"  {report.command}",
        )


def _downloaded(report: "foreseal.DownloadReport") -> Iterator[str]:
    without = "" if report.corpora else ", without its corpora"
    yield f"Downloaded {report.repo} at commit {report.commit} to {report.output}{without}"
    yield from describe.section("Not fetched, as SHA256SUMS does not list them", report.unlisted)
    yield from describe.verify(report.verify)
    yield from describe.section("Warnings", report.warnings)


def _compared(report: "foreseal.DiffReport") -> Iterator[str]:
    yield report.summary
    yield from describe.synthetic(report.synthetic)
    kinds = {"Files": report.files}
    if report.questions is not None:
        if not isinstance(report, PaperDiffReport):
            report = PaperDiffReport(**asdict(report), papers=Changes((), (), ()))
        yield from (f"old {report.old}", f"new {report.new}")
        yield from describe.section("Amendments", [str(each) for each in report.amendments])
        yield from describe.section("Papers withdrawn", report.withdrawn)
        yield from describe.section("Rules", report.rules)
        yield from describe.section("Answers that flipped", report.flipped)
        yield from describe.section(
            "Papers that the old release omits from its own dates", report.omitted
        )
        yield from describe.section("Papers that one release declares late", report.late)
        assert report.questions is not None
        kinds = {"Questions": report.questions}
        if report.papers is None:
            yield "The corpora differ, but some are absent, so the papers were not compared."
        else:
            kinds["Papers"] = report.papers
        if report.answers and not report.papers:  # with new papers, most answers' counts move
            kinds["Answers"] = report.answers
        if not (report.rules or any(kinds.values())):
            kinds["Files"] = report.files
    for kind, changes in kinds.items():
        for verb in ("added", "removed", "changed"):
            yield from describe.section(f"{kind} {verb}", getattr(changes, verb))
