"""The judge command, and scores of ideas in words."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import foreseal
from foreseal.cli import describe, models, options
from foreseal.cli.terminal import show, table
from foreseal.support.wording import counted

app = Typer()


@app.command()
@models.takes_model
def judge(
    release: options.Release,
    submission: Annotated[Path, Argument(metavar="SUBMISSION", help="Ideas, or a receipt.")],
    output: options.OptionalOutput = None,
    scope: options.Scope = None,
    embedder: options.Embedder = None,
    embed_url: options.EmbedUrl = None,
    override: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Declare a server-side setting. Repeatable.")
    ] = None,
    no_controls: Annotated[
        bool, Option("--no-controls", help="Leave out the past window and generality.")
    ] = False,
    key: Annotated[Path | None, Option(metavar="SSH_KEY", help="Sign the judgments.")] = None,
    trust: options.Trust = None,
    calibration: Annotated[
        Path | None, Option(metavar="FILE", help="Carry this calibration of the same judge.")
    ] = None,
    encoding: options.Encoding = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
    model: "foreseal.Model | None" = None,
) -> None:
    """Have a model judge ideas against their target papers."""
    report = foreseal.judge(
        release,
        submission,
        output,
        model=model or "",
        scope=scope,
        embedder=embedder,
        embed_url=embed_url,
        overrides=override or (),
        controls=not no_controls,
        key=key,
        trust=trust or (),
        dry_run=dry_run,
        calibration=calibration,
        encoding=encoding,
    )
    show(report, as_json, _judged)


def _judged(report: "foreseal.JudgeReport") -> Iterator[str]:
    if report.estimate is not None:
        yield f"Dry run: {counted(report.episodes, 'episode')} would be judged"
        yield from models.estimate(report.estimate)
    if report.manifest is not None:
        yield f"Judged {counted(report.episodes, 'episode')}, {report.digest}"
        yield from models.usage(report.manifest.usage, report.paid_calls)
        yield f"{counted(report.null, 'pair')} got no readable reply, and earned nothing"
    yield from describe.synthetic(report.synthetic)
    yield from describe.section("Warnings", report.warnings)


def scores(report: "foreseal.ScoreReport") -> Iterator[str]:
    for number, each in enumerate(report.judges, 1):
        standing = "self-judged" if each.self_judged else "signed by a key of --signers"
        yield from ("", f"Judge {number}: {each.manifest.judge}, {standing}")
        yield from describe.section("Declared overrides", each.manifest.overrides)
        yield from describe.section("Settings that its server refused", each.manifest.usage.dropped)
        yield from describe.section("Warnings", each.warnings)
        yield from _result(each.result)
    yield ""
    for both in report.agreement:
        kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
        share = f"{both.agreement or 0:.0%} of {both.pairs:,} pairs"
        yield f"Judges {both.judges[0]} and {both.judges[1]} agree on {share} (kappa {kappa})"
    yield from report.notes


def _result(result: "foreseal.IdeasResult") -> Iterator[str]:
    def row(
        name: str, count: int, mean: float, interval: tuple[float, float] | None
    ) -> tuple[str, ...]:
        return (
            name,
            f"{count:,}",
            f"{mean:.3f}",
            describe.span(interval, result.thin),
        )

    rows: list[tuple[str, ...]] = [("", "episodes", "mean", "95% interval")]
    rows += [
        row(name, result.scored, getattr(result, name), span)
        for name, span in result.intervals.items()
    ]
    diagnostics = {
        "strict gate": result.strict,
        "past window": result.past,
        "target less past": result.over_past,
        "before the knowledge date": result.before,
        "from the knowledge date": result.after,
    }
    rows += [
        row(f"hit, {name}", part.episodes, part.means["hit"], part.intervals["hit"])
        for name, part in diagnostics.items()
        if part
    ]
    yield from table(rows)
    if any(each[-1].endswith("*") for each in rows):
        yield describe.THIN
    if result.too_early:
        yield f"Papers dated by the round's close earn no credit. Matches lost so: {result.too_early:,}"
    yield f"Slots filled {result.slots_filled or 0:.0%}, repeated titles {result.repeated_titles:,}"
    yield f"Null judgments {result.null_judgments:,}, unscored episodes {result.unscored:,}"
    if result.generality is not None:
        rates = (
            f"{level}: {rate.credited:.0%} of {rate.ideas:,}"
            for level, rate in result.by_generality.items()
        )
        yield f"Generality {result.generality:.1f} of 12. Ideas credited, by generality: {'; '.join(rates)}"
