"""The commands that train the Mode-Decomposition Forecaster."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.models import takes_model
from foreseal.cli.terminal import fitted, show
from foreseal.support.wording import counted

app = Typer(
    name="mdf",
    help="Train the Mode-Decomposition Forecaster. Each stage resumes.",
    no_args_is_help=True,
)

Work = Annotated[Path, Argument(metavar="DIR", help="The training folder, shared by the stages.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of every draw.")]
Rate = Annotated[float, Option(metavar="R", help="The learning rate.")]


@app.command()
@takes_model
def labels(
    release: options.Release,
    folder: Work,
    until: Annotated[str, Option(metavar="DATE", help="Train only on papers before this day.")],
    topic: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this topic. Repeatable.")
    ] = None,
    per_month: Annotated[int, Option(metavar="N", help="Papers to label a topic and month.")] = 20,
    allow_later_text: Annotated[
        bool,
        Option("--allow-later-text", help="Also train on text that is undated or from --until on."),
    ] = False,
    seed: Seed = 0,
    as_json: options.Json = False,
    model: "foreseal.Model | None" = None,
) -> None:
    """Have a model extract and check hindsight labels."""
    report = foreseal.mdf_labels(
        release,
        folder,
        until=until,
        model=model or "",
        topics=topic or (),
        per_month=per_month,
        allow_later_text=allow_later_text,
        seed=seed,
    )
    _show(report, as_json)


@app.command()
@takes_model
def rubrics(
    release: options.Release,
    folder: Work,
    samples: Annotated[int, Option(metavar="N", help="Test papers on each side.")] = 10,
    embedder: options.Embedder = None,
    embed_url: options.EmbedUrl = None,
    seed: Seed = 0,
    as_json: options.Json = False,
    model: "foreseal.Model | None" = None,
) -> None:
    """Have a model write each topic's rubric, and validate it."""
    report = foreseal.mdf_rubrics(
        release,
        folder,
        model=model or "",
        samples=samples,
        embedder=embedder,
        embed_url=embed_url,
        seed=seed,
    )
    _show(report, as_json)


@app.command()
def prior(
    release: options.Release,
    folder: Work,
    base: Annotated[str, Option(metavar="MODEL", help="A chat model on the Hub, or its folder.")],
    revision: Annotated[str | None, Option(metavar="REV", help="[default: main]")] = None,
    epochs: Annotated[int, Option(metavar="N", help="Passes over the labels.")] = 3,
    rate: Rate = 2e-5,
    batch: Annotated[int, Option(metavar="N", help="Examples a step in each process.")] = 1,
    seed: Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Tune the prior, from memory to triple."""
    report = foreseal.mdf_prior(
        release,
        folder,
        base=base,
        revision=revision,
        epochs=epochs,
        rate=rate,
        batch=batch,
        seed=seed,
    )
    _show(report, as_json)


@app.command()
@takes_model
def realization(
    release: options.Release,
    folder: Work,
    steps: Annotated[int | None, Option(metavar="N", help="[default: one pass]")] = None,
    generations: Annotated[int, Option(metavar="N", help="Ideas in a group.")] = 8,
    rate: Rate = 1e-5,
    gates_only: Annotated[
        bool, Option("--gates-only", help="Run although no rubric was validated.")
    ] = False,
    base: options.BaseHome = None,
    embed_url: options.EmbedUrl = None,
    seed: Seed = 0,
    as_json: options.Json = False,
    model: "foreseal.Model | None" = None,
) -> None:
    """Train the realization policy with GRPO. --model is the rubrics' judge."""
    report = foreseal.mdf_realization(
        release,
        folder,
        model=model or "",
        steps=steps,
        generations=generations,
        rate=rate,
        gates_only=gates_only,
        base=base,
        embed_url=embed_url,
        seed=seed,
    )
    _show(report, as_json)


@app.command()
def seal(
    release: options.Release, folder: Work, output: options.Output, as_json: options.Json = False
) -> None:
    """Seal the finished stages as a checkpoint."""
    show(foreseal.mdf_seal(release, folder, output), as_json, _sealed)


def _show(report: "foreseal.StageReport", as_json: bool) -> None:
    if report.digest:  # under accelerate, only the first process has the result
        show(report, as_json, _stage)


@fitted
def _stage(report: "foreseal.StageReport") -> Iterator[str]:
    yield f"{'Already finished' if report.reused else 'Finished'}: {report.stage}"
    yield report.digest
    yield from describe.synthetic(report.synthetic)
    yield f"It saw {counted(report.papers, 'paper')}, the last dated {report.last_paper}"
    for key, value in report.results.items():
        yield f"  {key.replace('_', ' ')}: {_spell(value)}"
    yield from describe.section("Warnings", report.warnings)


def _spell(value: object) -> str:
    if isinstance(value, dict):
        return _spell([f"{key} {_spell(each)}" for key, each in value.items()])
    if isinstance(value, list):
        shown = [*value[:8], "...", *value[-8:]] if value[17:] else value
        return ", ".join(map(_spell, shown)) or "none"
    return f"{value:.3f}" if isinstance(value, float) else str(value)


@fitted
def _sealed(report: "foreseal.CheckpointReport") -> Iterator[str]:
    yield f"Sealed: {', '.join(report.stages)}, with {counted(report.memories, 'triple')} in memory"
    yield report.digest
    yield from describe.synthetic(report.synthetic)
    yield f"Training saw {counted(report.papers, 'paper')}. Cutoffs must be after {report.last_paper}."
    yield from describe.section("Warnings", report.warnings)
