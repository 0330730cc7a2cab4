"""The commands that move releases to and from the Hub, and their reports in words."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import foreseal
from foreseal.cli.verifying import verified
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import section, synthetic


def publish() -> Command:
    return Command(foreseal.publish, _published, {"release": Flag(kind=Path)})


def _published(report: foreseal.PublishReport) -> Iterator[str]:
    if report.dry_run:
        changes = {"add": report.added, "change": report.changed, "delete": report.deleted}
        counts = ", ".join(f"{len(paths):,} to {verb}" for verb, paths in changes.items())
        yield f"Dry run for {report.repo}, tag {report.tag}: {counts}"
        yield from (f"  {verb:6} {path}" for verb, paths in changes.items() for path in paths)
    else:
        yield f"Published {report.repo}, tag {report.tag}"
        yield from section("Deleted from main", report.deleted)
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)
    if report.commit:
        yield f"Commit {report.commit}"
    yield f"Digest {report.digest}"
    if report.commit:
        yield "Announce the digest outside the Hub, with this command:"
        yield f"  {report.command}"


def download() -> Command:
    corpora = Flag("--no-corpora", help="Leave out corpora/, which `score --digest` does not need.")
    return Command(foreseal.download, _downloaded, {"corpora": corpora})


def _downloaded(report: foreseal.DownloadReport) -> Iterator[str]:
    without = "" if report.corpora else ", without its corpora"
    yield f"Downloaded {report.repo} at commit {report.commit} to {report.output}{without}"
    yield from section("Not fetched, as SHA256SUMS does not list them", report.unlisted)
    yield from verified(report.verify)
    yield from section("Warnings", report.warnings)
