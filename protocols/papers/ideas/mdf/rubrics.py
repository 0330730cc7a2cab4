"""`mdf rubrics`: criteria for each topic, used only if they tell later papers from earlier ones."""

from collections.abc import Collection
from datetime import date, timedelta
from statistics import fmean, median
from typing import Any

from msgspec.structs import replace

from foreseal.models.client import connect
from foreseal.models.dialogue import Dialogue, NoAnswer, record_of, user
from foreseal.models.embedding import open_embedder
from foreseal.models.prompts import CORRECTION, Prompts
from foreseal.models.server import must_fit
from foreseal.protocols.papers.ideas.mdf import rewards
from foreseal.protocols.papers.ideas.mdf.artifacts import RUBRICS, Rubric, used
from foreseal.protocols.papers.ideas.mdf.rewards import Grader
from foreseal.protocols.papers.ideas.mdf.stages import (
    Made,
    StageReport,
    Workspace,
    require_valid,
    shuffled,
)
from foreseal.protocols.papers.ideas.mdf.wording import snippets
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.periods import months_between
from foreseal.schemas.runs import LOCAL_EMBEDDER, Model, Usage, as_model, model_settings
from foreseal.schemas.times import add_months
from foreseal.support import canonical, progress
from foreseal.support.errors import public
from foreseal.support.paths import StrPath
from foreseal.support.text import encodable

PROMPTS = Prompts(__package__, "rubric")
LEAST_AUC = 0.70

_CRITERIA = record_of(
    criteria={"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 4}
)


def roc_auc(later: Collection[float], earlier: Collection[float]) -> float:
    """How often a later paper scores above an earlier one, with a tie as half."""
    return fmean(((one > other) + (one >= other)) / 2 for one in later for other in earlier)


def separates(later: Collection[float], earlier: Collection[float]) -> bool:
    return round(roc_auc(later, earlier), 12) >= LEAST_AUC and max(earlier) < median(later)


@public
def mdf_rubrics(
    release: StrPath,
    folder: StrPath,
    *,
    model: str | Model,
    samples: int = 10,
    embedder: str | None = None,
    embed_url: str | None = None,
    seed: int = 0,
) -> StageReport:
    """Have a model write a rubric for each topic, and test whether it tells later papers from earlier.

    Args:
        release: A release of ideas: a folder, or a Hub address.
        folder: The training folder, which all stages share.
        model: The model that writes and applies the rubrics.
        samples: Papers of each side to write from. As many others test the rubric.
        embedder: An embedding model. By default, a local MiniLM.
        embed_url: The embedder's server.
        seed: For drawing the papers.

    Returns:
        The stage's record. A stage that is finished already is not run again.

    Raises:
        InputError: A setting is invalid, or the folder lacks an earlier stage or has other settings.
        IncompleteError: A model's server failed.
    """
    work = Workspace(release, folder)
    chosen = as_model(model)
    require_valid(seed, samples=samples)
    settings = {"samples": samples, "embedder": embedder or LOCAL_EMBEDDER, "seed": seed}
    prompts = PROMPTS.hashes | rewards.PROMPTS.hashes | CORRECTION.hashes
    plan = work.plan("rubrics", settings | model_settings(chosen), prompts, "labels")

    def make() -> Made:
        topics = sorted({label.topic for label in work.labels})
        split = _split(work)
        rubrics = []
        papers = list[Paper]()
        warnings = []
        with (
            connect(chosen, work.journal("rubrics"), work.release.digest) as client,
            open_embedder(embedder, embed_url, client) as vectors,
            progress.track("Testing rubrics", len(topics)) as advance,
        ):
            client.hold_to_one_model()
            grader = Grader(client, vectors)
            talk = Dialogue(client)
            for topic in topics:
                in_topic = shuffled(work.limits.papers(topic), seed)
                papers += in_topic
                try:
                    rubrics.append(_rubric(work, talk, grader, topic, in_topic, split, samples))
                except NoAnswer as error:
                    warnings.append(f"{topic} got no rubric: {error}")
                advance(1)
        valid = [each.topic for each in rubrics if each.valid]
        if not valid:
            warnings.append("no rubric was validated, so no idea can earn a reward")
        record = replace(
            plan,
            results={
                "topics": len(topics),
                "valid": valid,
                "auc": {each.topic: each.auc for each in rubrics},
                "unread": grader.unread,
            },
            usage=Usage.total((talk.usage, grader.usage)),
            warnings=tuple(warnings),
            papers=used(papers),
        )
        return record, {RUBRICS: canonical.rows(rubrics)}

    return work.complete(plan, make)


def _split(work: Workspace) -> date:
    """The later side is as long as a target, but leaves the earlier one at least half the months."""
    first = work.recipe.corpus.start
    last = min(work.limits.until, work.recipe.corpus.until) - timedelta(days=1)
    months = months_between(first, last) + 1
    return add_months(last, 1 - min(work.recipe.ideas.target_months, months // 2))


def _rubric(
    work: Workspace,
    talk: Dialogue,
    grader: Grader,
    topic: str,
    papers: list[Paper],
    split: date,
    samples: int,
) -> Rubric:
    later = [paper for paper in papers if paper.date >= split]
    earlier = [paper for paper in papers if paper.date < split]
    if min(len(later), len(earlier)) < 2 * samples:
        raise NoAnswer(f"it needs {2 * samples} papers on each side of {split}; lower --samples")
    prompt = PROMPTS.fill(
        "rubric",
        topic=work.release.codebook(topic).name,
        earlier=snippets(earlier[:samples]),
        later=snippets(later[:samples]),
    )
    with must_fit("the model's context is too short; lower --samples"):
        criteria = talk.ask([user(prompt)], _CRITERIA, _criteria_in)

    def scores(side: list[Paper]) -> dict[str, float]:
        """Each paper is scored as an idea would be, but never against itself."""
        return {
            paper.id: grader.score(paper.text, criteria, [p for p in later if p is not paper])
            for paper in side[samples : 2 * samples]
        }

    high = scores(later)
    low = scores(earlier)
    sides = high.values(), low.values()
    return Rubric(topic, split, criteria, high, low, roc_auc(*sides), separates(*sides))


def _criteria_in(answer: dict[str, Any]) -> tuple[str, ...]:
    given: Any = answer.get("criteria")
    is_filled = isinstance(given, list) and given
    if not is_filled or not all(isinstance(each, str) and each.strip() for each in given):
        raise ValueError('"criteria" must be a list of sentences')
    return tuple(" ".join(encodable(each).split()) for each in given)
