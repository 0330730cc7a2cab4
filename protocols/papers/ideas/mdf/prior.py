"""`mdf prior`: supervised tuning from a topic's memory to the triple of a paper that followed."""

import math
import os

from msgspec.structs import replace

from foreseal.protocols.papers.ideas.mdf import wording
from foreseal.protocols.papers.ideas.mdf.base import fetch_base
from foreseal.protocols.papers.ideas.mdf.memory import recall, remember
from foreseal.protocols.papers.ideas.mdf.stages import Made, StageReport, Workspace, require_valid
from foreseal.protocols.papers.ideas.mdf.wording import Chat, prior_chat
from foreseal.support.errors import IncompleteError, InputError, public
from foreseal.support.paths import StrPath

_HELD_OUT = 0.2


def shared_settings() -> dict[str, float]:
    """Those of both training stages. The number of processes sets the size of a step."""
    processes = int(os.environ.get("WORLD_SIZE", 1))
    return {"lora_rank": 16, "lora_alpha": 32, "lora_dropout": 0.05, "processes": processes}


@public
def mdf_prior(
    release: StrPath,
    folder: StrPath,
    *,
    base: str,
    revision: str | None = None,
    epochs: int = 3,
    rate: float = 2e-5,
    batch: int = 1,
    seed: int = 0,
) -> StageReport:
    """Tune a model to propose labels like the first stage's, of which the latest fifth is held out.

    Args:
        release: A release of ideas: a folder, or a Hub address.
        folder: The training folder, which all stages share.
        base: A model on the Hub, or in a folder.
        revision: Its revision on the Hub. By default, `main`.
        epochs: Passes over the labels.
        rate: The learning rate.
        batch: Labels in each step, in each process.
        seed: For the order of the labels and the adapter's first weights.

    Returns:
        The stage's record. A stage that is finished already is not run again.

    Raises:
        InputError: A setting is invalid, or the folder lacks an earlier stage or has other settings.
        IncompleteError: The base model could not be fetched, or the loss is no longer a number.
    """
    work = Workspace(release, folder)
    require_valid(seed, epochs=epochs, rate=rate, batch=batch)
    if len(work.labels) < 2:
        raise InputError("the prior needs two labels or more, so that one can be held out")
    model, files = fetch_base(str(base), revision)
    settings = {"epochs": epochs, "rate": rate, "batch": batch, "seed": seed, **shared_settings()}
    plan = work.plan("prior", settings, wording.PROMPTS.hashes, "labels", base=model)

    def make() -> Made | None:
        from foreseal.protocols.papers.ideas.mdf.tuning import TuningJob, tune_prior

        pairs = examples(work)
        split = len(pairs) - math.ceil(len(pairs) * _HELD_OUT)
        job = TuningJob(model.name, files, work.scratch(plan), settings)
        adapter, before, after = tune_prior(job, pairs[:split], pairs[split:])
        if not math.isfinite(after):
            raise IncompleteError("the loss is no longer a number; try a lower --rate")
        record = replace(
            plan,
            results={
                "examples": split,
                "held_out": len(pairs) - split,
                "loss_before": before,
                "loss_after": after,
            },
            warnings=() if after < before else ("the held-out loss did not fall",),
            papers=work.finished("labels").record.papers,
        )
        return (record, adapter) if adapter else None

    return work.complete(plan, make)


def examples(work: Workspace) -> list[tuple[Chat, str]]:
    """In order of time. Each prompt holds the memory as it stood before its label's month."""
    labels = sorted(work.labels, key=lambda label: (label.cutoff, label.paper, label.topic))
    chats = {}
    for topic, cutoff in {(label.topic, label.cutoff) for label in labels}:
        memory = remember(each for each in labels if each.topic == topic and each.cutoff < cutoff)
        name = work.release.codebook(topic).name
        chats[topic, cutoff] = prior_chat(name, cutoff, recall(memory, topic, cutoff))
    return [(chats[label.topic, label.cutoff], label.triple.text) for label in labels]
