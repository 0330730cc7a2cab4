"""The five ways in which a model is shown a topic's history before it proposes ideas."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from foreseal.forecast.ask_model import AskModel, Attempt, ModelRunner
from foreseal.forecast.runner import Runner
from foreseal.models.client import Client
from foreseal.models.dialogue import NoAnswer, record_of, user
from foreseal.models.embedding import Embedder, nearest, open_embedder
from foreseal.models.prompts import Prompts
from foreseal.models.server import Overflow
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.ideas.records import MOST_IDEAS, Idea, RenderedEpisode
from foreseal.protocols.papers.ideas.submissions import check_ideas
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.schemas.runs import LOCAL_EMBEDDER, Estimate, Model, as_model
from foreseal.schemas.times import add_months
from foreseal.support.errors import InputError
from foreseal.support.text import encodable
from foreseal.support.tokens import tokens

T = TypeVar("T")

PROMPTS = Prompts(__package__, "ideas", "condense")
FORECAST_TEMPERATURE = 0.4
CONDENSE_TEMPERATURE = 0.3
SNIPPET = 300
ABSTRACTS = 20
SNIPPETS = 60
KEYWORDS = 12

_FUSION = 60  # the usual constant of reciprocal rank fusion
_FILLER = frozenset(
    b"about across and are based beyond can does for from how into its large model models new not "
    b"over study that the their through toward towards under using via what when with without".split()
)
_TEXT = {"type": "string"}
_TERMS = {"type": "array", "items": _TEXT, "maxItems": 8}  # a small model may list them without end
_IDEA = record_of(title=_TEXT, rationale=_TEXT, approach=_TEXT, key_terms=_TERMS)


@dataclass(frozen=True)
class Brief:
    """One episode, as a strategy works on it."""

    attempt: Attempt
    episode: RenderedEpisode
    embedder: Embedder | None

    @property
    def history(self) -> Sequence[Paper]:
        return self.attempt.view.papers

    def since(self, months: int) -> list[Paper]:
        start = add_months(self.episode.cutoff, -months)
        return [paper for paper in self.history if paper.date >= start]

    def propose(
        self, heading: str, papers: Sequence[Paper], count: int = MOST_IDEAS
    ) -> tuple[Idea, ...]:
        def check(answer: dict[str, Any]) -> tuple[Idea, ...]:
            given = answer.get("ideas")
            ideas = check_ideas(given[:count] if isinstance(given, list) else given)
            if not ideas:
                raise ValueError("it holds no idea")
            return ideas

        def prompt(shown: Sequence[Paper]) -> str:
            return PROMPTS.fill(
                "ideas",
                topic=self.episode.field_name,
                cutoff=self.episode.cutoff,
                last=self.episode.target.end - timedelta(days=1),
                context=f"{heading}\n{_listed(shown, None)}".strip(),
                count=f"{count} research ideas" if count > 1 else "one research idea",
            )

        listing = {"type": "array", "items": _IDEA, "minItems": 1, "maxItems": count}
        return self._ask(prompt, papers, record_of(ideas=listing), check, FORECAST_TEMPERATURE)

    def condense(self, papers: Sequence[Paper], shape: str) -> list[str]:
        def check(answer: dict[str, Any]) -> list[str]:
            notes: Any = answer.get("notes")
            is_filled = isinstance(notes, list) and notes
            if not is_filled or not all(isinstance(each, str) for each in notes):
                raise ValueError('"notes" must be a list of sentences')
            return [encodable(each) for each in notes]

        def prompt(shown: Sequence[Paper]) -> str:
            return PROMPTS.fill(
                "condense",
                topic=self.episode.field_name,
                papers=_listed(shown, SNIPPET),
                shape=shape,
            )

        schema = record_of(notes={"type": "array", "items": _TEXT, "minItems": 1, "maxItems": 8})
        return self._ask(prompt, papers, schema, check, CONDENSE_TEMPERATURE) if papers else []

    def _ask(
        self,
        prompt: Callable[[Sequence[Paper]], str],
        papers: Sequence[Paper],
        schema: dict[str, Any],
        check: Callable[[dict[str, Any]], T],
        temperature: float,
    ) -> T:
        """Ask about some papers. While they do not fit, only their later half is shown."""
        while True:
            try:
                answer = self.attempt.talk.ask([user(prompt(papers))], schema, check, temperature)
            except Overflow as error:
                if len(papers) < 2:
                    raise NoAnswer(str(error)) from None
                papers = papers[len(papers) // 2 :]
            else:
                self.attempt.shown |= {paper.id: paper.date for paper in papers}
                return answer


def direct(brief: Brief) -> tuple[Idea, ...]:
    return brief.propose("Its latest papers:", brief.history[-ABSTRACTS:])


def retrieval(brief: Brief) -> tuple[Idea, ...]:
    history = brief.history
    fused = Counter[str]()
    query = " ".join([*keywords(brief.since(3)), *(paper.title for paper in history[-10:])])
    if history and brief.embedder:
        vectors = brief.embedder.embed([query, *(paper.text for paper in history)])
        by_meaning = [history[at].id for at, _ in nearest(vectors[0], vectors[1:], len(history))]
        by_words = [hit.id for hit in brief.attempt.view.search(query, len(history))]
        for ranking in by_words, by_meaning:
            fused.update({id: 10**9 // (_FUSION + rank) for rank, id in enumerate(ranking, 1)})
    best = set(sorted(fused, key=lambda id: (-fused[id], id))[:ABSTRACTS])
    papers = [paper for paper in history if paper.id in best]
    return brief.propose("Papers close to its recent work:", papers)


def summary(brief: Brief) -> tuple[Idea, ...]:
    sentences = brief.condense(brief.history[-SNIPPETS:], "about eight sentences")
    return brief.propose(f"A summary of its recent papers: {' '.join(sentences)}", [])


def topic_trend(brief: Brief) -> tuple[Idea, ...]:
    recent = brief.since(3) or brief.history[-SNIPPETS:]
    contexts = [
        (f'{len(members)} recent papers are on "{word}". The latest:', members[-5:])
        for word, members in clusters(recent)[:MOST_IDEAS]
    ]
    ideas: tuple[Idea, ...] = ()
    for heading, papers in contexts or [("Its latest papers:", list(recent[-5:]))]:
        try:
            ideas += brief.propose(heading, papers, count=1)
        except NoAnswer as error:  # it costs one slot, and not the episode
            failure = error
    if not ideas:
        raise failure
    return ideas


def clusters(papers: Sequence[Paper]) -> list[tuple[str, list[Paper]]]:
    """Each paper under the first keyword that its title holds, the largest cluster first."""
    members: dict[str, list[Paper]] = {word: [] for word in keywords(papers)}
    for paper in papers:
        title = tokens(paper.title)
        if word := next((word for word in members if word.encode() in title), None):
            members[word].append(paper)
    return sorted((pair for pair in members.items() if pair[1]), key=lambda pair: -len(pair[1]))


def memory(brief: Brief) -> tuple[Idea, ...]:
    older = brief.history[: len(brief.history) - len(brief.since(6))]
    notes = brief.condense(older[-SNIPPETS:], "eight bullet points")
    bullets = "".join(f"- {note}\n" for note in notes)
    recalled = f"Notes on its work of more than six months ago:\n{bullets}\n" if bullets else ""
    return brief.propose(f"{recalled}Its latest papers:", brief.history[-ABSTRACTS:])


def keywords(papers: Sequence[Paper]) -> list[str]:
    """The title words that most papers share, without those that over half of a real topic has."""
    counts = Counter(word for paper in papers for word in set(tokens(paper.title)) - _FILLER)
    most = max(len(papers) / 2, 5)
    words = (word for word in counts if len(word) > 2 and not word.isdigit())
    telling = [word for word in words if counts[word] <= most]
    telling.sort(key=lambda word: (-counts[word], word))
    return [word.decode() for word in telling[:KEYWORDS]]


def _listed(papers: Sequence[Paper], length: int | None) -> str:
    return "\n".join(
        f"- {paper.date}: {paper.title}. {paper.abstract[:length]}" for paper in papers
    )


# Each strategy, with its calls for an episode and the characters of papers that they show.
STRATEGIES: dict[str, tuple[Callable[[Brief], tuple[Idea, ...]], int, int]] = {
    "direct": (direct, 1, ABSTRACTS * 1400),
    "retrieval": (retrieval, 1, ABSTRACTS * 1400),
    "summary": (summary, 2, SNIPPETS * 400),
    "topic-trend": (topic_trend, MOST_IDEAS, 25 * 1400),
    "memory": (memory, 2, SNIPPETS * 400 + ABSTRACTS * 1400),
}


def strategy_runner(
    seen: PaperEvidence,
    render: Callable[[Any], RenderedEpisode],
    name: str,
    /,
    *,
    model: str | Model | None = None,
    embedder: str | None = None,
    embed_url: str | None = None,
) -> Runner:
    chosen = as_model(model)
    strategy, calls, characters = STRATEGIES[name]
    embeds = name == "retrieval"
    prompt_tokens = characters // 4 + 200 * calls
    if not embeds and (embedder or embed_url):
        raise InputError("--embedder and --embed-url are for --forecaster retrieval")

    @contextmanager
    def start(client: Client) -> Iterator[AskModel]:
        with open_embedder(embedder, embed_url, client) if embeds else nullcontext() as vectors:
            yield lambda attempt, _, episode: strategy(Brief(attempt, episode, vectors))

    return ModelRunner(
        name=name,
        model=chosen,
        evidence=seen,
        render=render,
        settings={"embedder": embedder or LOCAL_EMBEDDER} if embeds else {},
        prompts=PROMPTS.hashes,
        start=start,
        cost=lambda _: Estimate(1, calls, 200, prompt_tokens, calls * chosen.reply_tokens),
    )
