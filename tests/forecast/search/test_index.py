"""The index in segments, held to the plain definitions."""

from datetime import date, timedelta
from random import Random

import pytest

import foreseal
from foreseal.forecast.search import index
from foreseal.forecast.search.bm25 import FastEngine, ReferenceEngine
from foreseal.support.tokens import tokens

START = date(2024, 1, 1)


def papers(count):
    random, words = Random(count), ["a", "B", "c,", "dé", "e-f", "?", "g", "h"]
    texts = (" ".join(random.choices(words, k=random.randint(1, 4))) for _ in range(count))
    return [
        foreseal.Paper(f"{n:03}", START + timedelta(n // 9), text, "", (), None)
        for n, text in enumerate(texts)
    ]


@pytest.mark.parametrize("segment", [1, 7, 64])
def test_postings_do_not_depend_on_where_segments_end(segment, monkeypatch):
    monkeypatch.setattr(index, "SEGMENT", segment)
    texts = [tokens(each.text) for each in papers(50)]
    built = index.Index.of(each.text for each in papers(50))
    assert built.lengths.tolist() == list(map(len, texts))
    for word in {word for text in texts for word in text}:
        number = built.word(word)
        holders = [(n, text.count(word)) for n, text in enumerate(texts) if word in text]
        assert list(zip(*built.postings(number), strict=True)) == holders
        for size in (1, 7, 20, 50):
            assert built.frequencies(size)[number] == sum(n < size for n, _ in holders)


@pytest.mark.parametrize("k", [1, 3, 500])
def test_the_best_of_many_tied_papers_are_those_of_a_plain_sort(k):
    many, cutoff = papers(400), START + timedelta(40)
    everything = ReferenceEngine(many).search("a g", cutoff, 1000)
    found = FastEngine(many).search("a g", cutoff, k)
    assert [hit.id for hit in found] == [hit.id for hit in everything[:k]]


def test_no_papers_give_no_hits():
    assert FastEngine([]).search("a", START, 1) == []
