"""A judge's verdicts as pairs: each idea with each paper of its episode's target."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from foreseal.evaluate.entries import Entry
from foreseal.models.embedding import LONGEST_TEXT
from foreseal.protocols.papers.calibration.drawing import Block, Pair, Population
from foreseal.protocols.papers.calibration.labels import paper_cells
from foreseal.protocols.papers.ideas.judge.judgments import CANDIDATES, MATCH, JudgedIdea
from foreseal.protocols.papers.ideas.judge.one_episode import rubric
from foreseal.protocols.papers.ideas.judge.ratings import is_match, passes
from foreseal.protocols.papers.ideas.judge.read_sealed import read_judgments, to_judge
from foreseal.protocols.papers.ideas.records import Episode, Idea
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.support.tokens import tokens


class MatchPairs(Population):
    """Beyond the judge's ten papers matches are rare, so those alike in wording are a stratum apart."""

    columns = MATCH
    choices = ("0", "1", "2", "3")
    subject = "judge"

    def __init__(self, release: PaperRelease, entry: Entry, folder: Path) -> None:
        self._release = release
        self.judgments = read_judgments(folder, release, entry, None)
        self.ideas: dict[str, tuple[Idea, JudgedIdea]] = {}
        self._blocks: list[Block] = []
        # Not the folder's digest, which changes once it carries the result.
        self.identity = self.judgments.verdicts
        episodes = to_judge(release, entry)
        for field in sorted({episode.field for episode, _ in episodes}):
            words = {paper.id: paper.text for paper in release.papers(field)}
            for episode, ideas in (each for each in episodes if each[0].field == field):
                targets = release.answers[episode.id].targets
                self._add(episode, ideas, {id: set(tokens(words[id])) for id in targets})

    def _add(
        self, episode: Episode, ideas: Sequence[Idea], words: Mapping[str, set[bytes]]
    ) -> None:
        users = Counter(word for each in words.values() for word in each)
        rated = self.judgments.episodes[episode.id].ideas
        for rank, (idea, judged) in enumerate(zip(ideas, rated, strict=True)):
            name = f"{episode.id}/{rank}"
            self.ideas[name] = idea, judged
            own = set(tokens(idea.text))
            seen = {each.id: passes(each) for each in judged.candidates}
            # A shared word counts for more, the fewer papers use it.
            likeness = {
                id: math.fsum(1 / users[word] for word in own & words[id])
                for id in words
                if id not in seen
            }
            beyond = sorted(likeness, key=likeness.__getitem__, reverse=True)
            self._blocks += [
                Block("accepted", episode.field, name, [id for id in seen if seen[id]]),
                Block("rejected", episode.field, name, [id for id in seen if not seen[id]]),
                Block("similar", episode.field, name, beyond[:CANDIDATES]),
                Block("remote", episode.field, name, beyond[CANDIDATES:]),
            ]

    def blocks(self) -> Iterator[Block]:
        return iter(self._blocks)

    def shown(self, pairs: Sequence[Pair]) -> list[dict[str, str]]:
        papers = paper_cells(self._release, sorted({pair.field for pair in pairs}), pairs)
        return [
            {
                "idea": f"Idea: {self.ideas[pair.against][0].text[:LONGEST_TEXT]}",
                "paper": papers[pair.paper],
                "question": rubric(),
            }
            for pair in pairs
        ]

    def is_yes(self, answer: Sequence[str]) -> bool:
        return is_match([int(each) for each in answer])

    def same(self, pair: Pair, answer: Sequence[str]) -> Mapping[str, bool]:
        for each in self.ideas[pair.against][1].candidates:
            if each.id == pair.paper:
                scores = each.rating.scores or (None,) * len(MATCH)
                return {name: scores[n] == int(answer[n]) for n, name in enumerate(MATCH)}
        return {}
