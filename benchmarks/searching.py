"""Index one field, then ask the same queries at each cutoff: ours, and three peers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from random import Random

import bm25s
import numpy as np
import tantivy
from rank_bm25 import BM25Okapi

from foreseal.forecast.search.bm25 import FastEngine
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.support.tokens import tokens

K = 10
CUTOFFS = [date(year, month, 1) for year in (2024, 2025, 2026) for month in (1, 7)]

# For each query at each cutoff, the scores of its best papers.
Scores = list[list[float]]


@dataclass(frozen=True)
class Searches:
    """`papers` are in order of date."""

    papers: Sequence[Paper]
    queries: Sequence[str]

    @classmethod
    def over(cls, papers: Sequence[Paper]) -> "Searches":
        """A query's words are drawn from a paper's text, so common ones are as common as there."""
        random = Random(0)
        words = (random.sample(tokens(paper.text), 6) for paper in random.sample(papers, 100))
        return cls(papers, [b" ".join(each).decode() for each in words])

    def ours(self) -> Scores:
        engine = FastEngine(self.papers)
        return [
            [hit.score for hit in engine.search(query, cutoff, K)]
            for cutoff in CUTOFFS
            for query in self.queries
        ]

    def rank_bm25(self) -> Scores:
        texts, found = [tokens(paper.text) for paper in self.papers], []
        for size in self._sizes():
            index = BM25Okapi(texts[:size])
            for query in self.queries:
                found.append(np.sort(index.get_scores(tokens(query)))[: -K - 1 : -1].tolist())
        return found

    def bm25s(self) -> Scores:
        rule = {"stopwords": None, "token_pattern": "[a-z0-9]+", "show_progress": False}
        texts, found = bm25s.tokenize([paper.text for paper in self.papers], **rule), []
        asked = bm25s.tokenize(list(self.queries), return_ids=False, **rule)
        for size in self._sizes():
            index = bm25s.BM25()
            index.index((texts.ids[:size], dict(texts.vocab)), show_progress=False)
            found += index.retrieve(asked, k=K, show_progress=False).scores.tolist()
        return found

    def tantivy(self) -> Scores:
        schema = tantivy.SchemaBuilder().add_text_field("text", index_option="freq").build()
        index, found = tantivy.Index(schema), []
        writer = index.writer()
        for start, end in pairwise([0, *self._sizes()]):
            for paper in self.papers[start:end]:
                writer.add_document(tantivy.Document(text=paper.text))
            writer.commit()
            index.reload()
            searcher = index.searcher()
            for query in self.queries:
                hits = searcher.search(index.parse_query(query, ["text"]), K, count=False).hits
                found.append([score for score, _ in hits])
        return found

    def require_reference_scores(self) -> None:
        for ours, theirs in zip(self.ours(), self.rank_bm25(), strict=True):
            np.testing.assert_allclose(ours, [each for each in theirs if each], rtol=0, atol=1e-9)

    def _sizes(self) -> list[int]:
        return [sum(paper.date < cutoff for paper in self.papers) for cutoff in CUTOFFS]
