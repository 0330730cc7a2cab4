"""What a round must state when it opens. The builder refuses, and so does `verify`."""

import pytest
from helpers.locked import public_line
from helpers.pages import all_yes, yes_or_no, yes_release
from helpers.questions import make_questions_release
from helpers.releases import write_rows

import foreseal

REAL = {"synthetic": False}
DEADLINE = "[rounds.r]\ndeadline = 2099-01-01T00:00:00Z\n"
KNOWN = "known_from = 2099-01-02T00:00:00Z\n"


@pytest.fixture
def organiser(keys):
    return f'organiser = "{public_line(keys / "ed25519")}"\n'


def assert_refused_and_failed(monkeypatch, build, words):
    with pytest.raises(foreseal.InputError, match=words):
        build()
    monkeypatch.setattr("foreseal.builders.assembly.opening_problems", lambda release: ())
    [finding] = foreseal.verify(build()).findings
    assert words in finding.message


@pytest.mark.parametrize("lacking", ["organiser", "known_from"])
def test_a_real_round_names_its_organiser_and_when_its_outcome_is_known(
    tmp_path, monkeypatch, organiser, lacking
):
    tail = DEADLINE + (KNOWN if lacking == "organiser" else organiser)

    def build():
        return make_questions_release(
            tmp_path, yes_or_no(2, round="r"), [], tail=tail, dataset=REAL
        )

    assert_refused_and_failed(monkeypatch, build, f"`{lacking}`")


def test_each_question_may_say_when_it_is_known(tmp_path, organiser):
    questions = yes_or_no(2, round="r", known_from="2099-01-03T00:00:00Z")
    assert foreseal.verify(
        make_questions_release(tmp_path, questions, [], tail=DEADLINE + organiser, dataset=REAL)
    )


def test_a_round_closes_before_its_outcome_may_be_known(tmp_path):
    tail = DEADLINE + "known_from = 2099-01-01T01:00:00Z\n"
    with pytest.raises(foreseal.InputError, match="must close by then"):
        make_questions_release(tmp_path, yes_or_no(2, round="r"), [], tail=tail)


@pytest.mark.parametrize("text", ["Synthetic event q0?", " SYNTHETIC  event q\u200b0 "])
def test_an_answered_question_cannot_be_asked_again_under_a_new_id(tmp_path, monkeypatch, text):
    first = yes_release(tmp_path, 2)
    again = write_rows(tmp_path / "again.jsonl", [{"id": "new", "text": text, "round": "r"}])

    def build():
        options = {"questions": [again], "open": "r", "deadline": "2099-01-01T00:00:00Z"}
        foreseal.resolve(first, tmp_path / "next", version="2", **options)
        return tmp_path / "next"

    assert_refused_and_failed(
        monkeypatch, build, "asks new word for word as q0, which has an answer"
    )


def test_nor_after_the_first_was_reworded(tmp_path):
    first = yes_release(tmp_path, 2)
    other = write_rows(tmp_path / "other.jsonl", [{"id": "q0", "text": "Something else?"}])
    foreseal.amend(first, tmp_path / "amended", version="2", reason="Clearer", sources=[other])
    again = write_rows(
        tmp_path / "again.jsonl", [{"id": "new", "text": "Synthetic event q0?", "round": "r"}]
    )
    with pytest.raises(foreseal.InputError, match="word for word"):
        options = {"questions": [again], "open": "r", "deadline": "2099-01-01T00:00:00Z"}
        foreseal.resolve(tmp_path / "amended", tmp_path / "next", version="3", **options)


def test_the_same_words_about_another_week_are_another_question(tmp_path):
    asked = {"type": "binary", "text": "Will it rain?"}
    questions = [
        {"id": "old", "week": "1", **asked},
        {"id": "new", "week": "2", "round": "r", **asked},
    ]
    assert foreseal.verify(
        make_questions_release(
            tmp_path, questions, all_yes(questions[:1]), tail=DEADLINE, details=["week"]
        )
    )


def twins(tmp_path, known_from):
    """Two rounds that open together, and ask the same."""
    questions = [{"id": name, "type": "binary", "text": "Rain?", "round": name} for name in "rs"]
    tail = f"{DEADLINE}known_from = {known_from}\n[rounds.s]\ndeadline = 2099-01-08T00:00:00Z\n"
    return make_questions_release(tmp_path, questions, [], tail=tail)


def test_a_later_round_cannot_ask_what_an_earlier_one_decides_before_it_closes(
    tmp_path, monkeypatch
):
    words = "the round s asks s word for word as r, which is decided sooner"
    assert_refused_and_failed(monkeypatch, lambda: twins(tmp_path, "2099-01-02T00:00:00Z"), words)


def test_a_long_question_may_be_asked_again_but_is_answered_in_both_rounds_at_once(tmp_path):
    first = twins(tmp_path, "2099-06-01T00:00:00Z")
    one, both = (
        write_rows(tmp_path / f"{ids}.jsonl", [{"id": id, "answer": 1} for id in ids])
        for ids in ("r", "rs")
    )
    with pytest.raises(foreseal.InputError, match="as r, which has an answer"):
        foreseal.resolve(first, tmp_path / "next", version="2", answers=[one])
    foreseal.resolve(first, tmp_path / "next", version="2", answers=[both])
    assert foreseal.verify(tmp_path / "next")
