"""`mdf realization`: reinforcement from a triple and its evidence to an idea."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any, get_args

from msgspec.structs import replace

from foreseal.forecast.view import View
from foreseal.models.client import connect
from foreseal.models.embedding import open_embedder
from foreseal.models.prompts import CORRECTION
from foreseal.protocols.papers.ideas.mdf import rewards, wording
from foreseal.protocols.papers.ideas.mdf.artifacts import (
    OUTCOMES,
    RUBRICS,
    Gate,
    Hindsight,
    Rollout,
    Rubric,
    Stage,
    used,
)
from foreseal.protocols.papers.ideas.mdf.base import fetch_same
from foreseal.protocols.papers.ideas.mdf.prior import shared_settings
from foreseal.protocols.papers.ideas.mdf.rewards import Grader, pass_gates
from foreseal.protocols.papers.ideas.mdf.stages import Made, StageReport, Workspace, require_valid
from foreseal.protocols.papers.ideas.mdf.wording import Chat, evidence_for, realization_chat
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.schemas.base import Record
from foreseal.schemas.runs import Model, Usage, as_model, model_settings
from foreseal.support import canonical
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath

BETA = 0.001
TEMPERATURE = 0.8
NOTHING_LEARNED = "no idea earned more than another of its group, so the policy learned nothing"


@dataclass(frozen=True)
class Example:
    """A label to train on. `number` is its row, and `later` the papers from its month on."""

    number: int
    label: Hindsight
    chat: Chat
    history: tuple[Paper, ...]
    later: list[Paper]
    rubric: Rubric | None

    def outcome(self, grader: Grader, step: int, reply: str) -> Rollout:
        operator = self.label.triple.operator
        idea = pass_gates(reply, operator, lambda text: grader.closest(text, self.history))
        if isinstance(idea, str):
            return Rollout(step, self.number, reply, idea, 0.0)
        if self.rubric is None:
            return Rollout(step, self.number, reply, "no_rubric", 0.0)
        reward = grader.score(idea.text, self.rubric.criteria, self.later)
        return Rollout(step, self.number, reply, None, reward)


class _Step(Record, frozen=True):
    outcomes: list[Rollout]
    usage: Usage
    unread: int


@public
def mdf_realization(
    release: StrPath,
    folder: StrPath,
    *,
    model: str | Model,
    steps: int | None = None,
    generations: int = 8,
    rate: float = 1e-5,
    gates_only: bool = False,
    base: str | None = None,
    embed_url: str | None = None,
    seed: int = 0,
) -> StageReport:
    """Train a model by reinforcement (GRPO) to turn a label into an idea that the rubrics reward.

    Args:
        release: A release of ideas: a folder, or a Hub address.
        folder: The training folder, which all stages share.
        model: The judge that validated the rubrics.
        steps: Training steps. By default, one pass over the labels.
        generations: Ideas that are compared in each group.
        rate: The learning rate.
        gates_only: Run although no rubric was validated, to show how ideas fare at the gates.
        base: Another home of the prior's base model.
        embed_url: The server of the rubrics' embedder.
        seed: For sampling.

    Returns:
        The stage's record. A stage that is finished already is not run again.

    Raises:
        InputError: A setting is invalid, or the folder lacks an earlier stage or has other settings.
        IncompleteError: A model's server failed.
    """
    work = Workspace(release, folder)
    chosen = as_model(model)
    require_valid(seed, steps=steps, rate=rate)
    if generations < 2:
        raise InputError("--generations must be at least 2, since ideas are compared in groups")
    rubrics = work.finished("rubrics").record
    tuned = work.finished("prior").record.base
    if any(rubrics.settings[key] != value for key, value in model_settings(chosen).items()):
        stated = {key: rubrics.settings[key] for key in model_settings(chosen)}
        raise InputError(f"the rubrics hold only for the judge that validated them: {stated}")
    settings = {
        "steps": steps,
        "generations": generations,
        "rate": rate,
        "beta": BETA,
        "sampling_temperature": TEMPERATURE,
        "embedder": rubrics.settings["embedder"],
        "seed": seed,
    }
    settings |= shared_settings() | model_settings(chosen)
    prompts = wording.PROMPTS.hashes | rewards.PROMPTS.hashes | CORRECTION.hashes
    plan = work.plan("realization", settings, prompts, "labels", "rubrics", base=tuned)

    def make() -> Made | None:
        assert tuned is not None
        asked = examples(work, gates_only)
        files = fetch_same(tuned, base)
        from foreseal.protocols.papers.ideas.mdf.tuning import TuningJob, process, tune_realization

        job = TuningJob(tuned.name, files, work.scratch(plan), settings)
        with (
            connect(chosen, work.journal("realization") / str(process()), plan.release) as client,
            open_embedder(settings["embedder"], embed_url, client) as vectors,
        ):
            client.hold_to_one_model(", ".join(rubrics.usage.served) or None)

            def reward(step: int, numbers: list[int], replies: list[str]) -> list[float]:
                grader = Grader(client, vectors)
                pairs = zip(numbers, replies, strict=True)
                found = [asked[number].outcome(grader, step, reply) for number, reply in pairs]
                # A step that is taken again after a resume replaces its own record.
                path = job.scratch / f"steps/{step:09}-{process():04}.json"
                write_file(path, canonical.row(_Step(found, grader.usage, grader.unread)))
                return [each.reward for each in found]

            adapter = tune_realization(job, [each.chat for each in asked], reward)
        if not adapter:
            return None
        paths = sorted(job.scratch.glob("steps/*.json"))
        taken = [canonical.parse_row(path.read_bytes(), _Step) for path in paths]
        record, outcomes = _summary(plan, taken)
        papers = used(paper for each in asked for paper in (*each.history, *each.later))
        return replace(record, papers=papers), adapter | {OUTCOMES: canonical.rows(outcomes)}

    return work.complete(plan, make)


def examples(work: Workspace, gates_only: bool) -> list[Example]:
    valid = {r.topic: r for r in work.finished("rubrics").rows(RUBRICS, Rubric) if r.valid}
    papers_of = cache(work.limits.papers)
    view_of = cache(lambda topic, day: View(topic, day, papers_of(topic)))
    is_unrewarded = gates_only and not valid
    found = []
    for number, label in enumerate(work.labels):
        rubric = valid.get(label.topic)
        # A rubric was shown to hold from its split on, and for no earlier month.
        if is_unrewarded or (rubric and label.cutoff >= rubric.split):
            view = view_of(label.topic, label.cutoff)
            name = work.release.codebook(label.topic).name
            chat = realization_chat(name, label.triple, evidence_for(view, label.triple))
            later = papers_of(label.topic)[len(view.papers) :]
            found.append(Example(number, label, chat, tuple(view.papers), later, rubric))
    if not found:
        raise InputError(
            "no label has a validated rubric, so every reward would be zero; remake the rubrics "
            "with a stronger model, pass --gates-only, or seal now and run --without reinforcement"
        )
    return found


def _summary(plan: Stage, steps: list[_Step]) -> tuple[Stage, list[Rollout]]:
    outcomes = [each for step in steps for each in step.outcomes]
    by_step = defaultdict(list)
    for each in outcomes:
        by_step[each.step].append(each.reward)
    failed = Counter(each.failed for each in outcomes)
    results: dict[str, Any] = {
        "ideas": len(outcomes),
        **{f"failed_{gate}": failed[gate] for gate in get_args(Gate)},
        "no_rubric": failed["no_rubric"],
        "graded": failed[None],
        "unread": sum(step.unread for step in steps),
        "groups_with_signal": sum(len({o.reward for o in step.outcomes}) > 1 for step in steps),
        "reward_by_step": [fmean(each) for each in by_step.values()],
    }
    warnings = [] if results["groups_with_signal"] else [NOTHING_LEARNED]
    if not failed[None] and not failed["no_rubric"]:
        warnings.insert(0, "no idea passed the gates")
    usage = Usage.total(step.usage for step in steps)
    return replace(plan, results=results, usage=usage, warnings=tuple(warnings)), outcomes
