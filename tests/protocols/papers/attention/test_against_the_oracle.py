"""The builder and the scorer against the separate implementation in oracle.py."""

import json
from collections import Counter, defaultdict
from fractions import Fraction
from random import Random

import pytest
from helpers import oracle
from helpers.releases import make_release, paper, read_rows, write_recipe, write_rows
from hypothesis import given
from hypothesis import strategies as st

import foreseal
from foreseal.protocols.papers.rules.recipe import Codebook
from foreseal.protocols.papers.rules.terms import TermRules

FIELDS = {"wide": list("abcdefghij"), "four": list("pqrs"), "pair": list("xy")}
PERIODS = ["2024H1", "2024H2"]
DAYS = ["2022-12-31", "2023-01-01", "2023-06-30", "2023-07-01", "2023-12-31", "2024-01-01"]
DAYS += ["2024-06-30", "2024-07-01", "2024-12-31", "2025-01-01"]
SEEDS = range(24)


def generated(seed):
    random = Random(seed)
    words = [word for directions in FIELDS.values() for word in directions]
    tastes = {day: [random.random() ** 3 for _ in words] for day in DAYS}
    papers = []
    for number in range(random.choice([15, 40, 250])):
        day = random.choice(DAYS)
        text = random.sample(list(FIELDS), 2) + random.choices(
            words, tastes[day], k=random.randint(0, 4)
        )
        papers.append(paper(f"p{number}", day, ", ".join(text), title="Study"))
    return papers


def test_the_generated_corpora_hold_every_hard_case():
    seen = Counter()
    for seed in SEEDS:
        for id, each in oracle.benchmark(generated(seed), FIELDS, PERIODS).items():
            task = id.split("/")[2]
            seen[task, each["unscored"]] += 1
            seen[task, "decisive"] += each["decisive"]
            if task == "comparison" and each["shares"]:
                seen["tie"] += len(each["accepted"]) > 1
                seen["all decline"] += all(later < earlier for earlier, later in each["shares"])
    wanted = [("trend", "no_change"), ("shares", "no_change"), ("trend", "empty_window"), "tie"]
    wanted += ["all decline", ("trend", "decisive"), ("comparison", "decisive")]
    assert [case for case in wanted if not seen[case]] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_builder_and_scorer_agree_with_the_oracle(seed, tmp_path):
    papers = generated(seed)
    release = make_release(tmp_path, papers, fields=FIELDS, corpus={"from": "2023-01-01"})
    expected = oracle.benchmark(papers, FIELDS, PERIODS)
    questions = {row["id"]: row for row in read_rows(release / "questions.jsonl")}
    built = {}
    for row in read_rows(release / "references/answers.jsonl"):
        id, shares = row.pop("id"), None
        if row["unscored"] != "empty_window":
            shares = [(Fraction(s["earlier"]), Fraction(s["later"])) for s in row["shares"]]
        built[id] = (
            row | {"shares": shares} | {k: questions[id][k] for k in ("directions", "cutoff")}
        )
    assert built == expected
    assert questions.keys() == expected.keys()
    assert foreseal.verify(release).verdict == "ok"

    random, rows, scores = Random(seed), [], defaultdict(lambda: defaultdict(list))
    for id, each in expected.items():
        _, setting, task, period, *_ = id.split("/")
        options = ["gain", "loss"] if task == "trend" else each["directions"]
        weights = {option: random.randint(1, 3) for option in options}
        forecast = {
            option: Fraction(weight, sum(weights.values())) for option, weight in weights.items()
        }
        floats = {option: float(value) for option, value in forecast.items()}
        key = {"trend": "p_gain", "comparison": "probabilities", "shares": "shares"}[task]
        rows.append({"id": id, key: floats["gain"] if task == "trend" else floats})
        if period in PERIODS and not each["unscored"]:
            for metric, value in oracle.score(task, each, forecast).items():
                scores[f"{setting}/{task}"][metric].append(value)
    report = foreseal.score(release, write_rows(tmp_path / "submission.jsonl", rows))
    assert len(report.results) == 6
    for name, result in report.results.items():
        for metric in ("accuracy", "brier", "spearman", "decisive_accuracy"):
            values = scores[name][metric]
            mean = pytest.approx(float(oracle.mean(values)), abs=1e-12) if values else None
            assert getattr(result, metric) == mean, (name, metric)


TEXT = st.lists(st.sampled_from([*"abAB1 -.é\n\u212a\xff\0", "ab " * 9]), max_size=14).map("".join)


@given(
    st.lists(st.tuples(TEXT, st.sampled_from(["", "*"])).map("".join), max_size=4),
    st.lists(TEXT, max_size=4),
)
def test_terms_match_as_the_oracle_says(terms, texts):
    terms = [term for term in terms if set(term) & set("abAB1")] + ["a b*"]
    books = [
        Codebook(id=f"f{n}", name="F", terms=(term,), directions=()) for n, term in enumerate(terms)
    ]
    expected = [{f"f{n}" for n, t in enumerate(terms) if oracle.matches(t, text)} for text in texts]
    assert [placed.keys() for placed in TermRules(books).place(texts * 50)] == expected * 50


def test_a_recipe_of_raps_shape_gives_its_question_counts(tmp_path):
    fields = {f"f{n}": list("ab" if n >= 267 else "abcdefgh") for n in range(269)}
    recipe = write_recipe(
        tmp_path,
        [paper("p", "2023-08-01", "f1 a")],
        fields,
        books={f"f{n}": {"core": True} for n in range(54)},
        corpus={"until": "2026-07-01"},
        attention={
            "periods": ["2024H1", "2024H2", "2025H1", "2025H2", "2026H1"],
            "tasks": ["trend", "comparison"],
        },
    )
    built = foreseal.build(recipe, tmp_path / "release")
    assert (built.scopes["core"], built.scopes["extended"], built.questions) == (2160, 10740, 11814)
    assert foreseal.verify(tmp_path / "release")


def test_declared_directions_are_asked_about(tmp_path):
    release = make_release(tmp_path, books={"fruit": {"selected": ["fig", "apple"]}})
    asked = [row for row in read_rows(release / "questions.jsonl") if row["field"] == "fruit"]
    assert {d for row in asked if row["task"] != "shares" for d in row["directions"]} == {
        "fig",
        "apple",
    }


def test_an_unended_period_has_questions_only_as_a_round(tmp_path):
    periods = {"periods": ["2024H2", "2025H1", "2025H2"]}
    release = make_release(tmp_path, attention=periods, tail="[rounds.2025H1]\n")
    scopes = json.loads((release / "scopes.json").read_text())
    assert list(scopes) == ["auxiliary", "extended", "round-2025H1"]
    later = [
        row["id"] for row in read_rows(release / "questions.jsonl") if row["period"] > "2024H2"
    ]
    assert later == scopes["round-2025H1"]
    assert {id.split("/")[1] for id in later} == {"forecast"}
    assert not set(later) & {row["id"] for row in read_rows(release / "references/answers.jsonl")}
    times = {"deadline": "2025-01-01T00:00:00Z", "closes": "2025-01-04T00:00:00Z"}
    assert json.loads((release / "dataset.json").read_text())["rounds"] == {"2025H1": times}


def test_there_is_no_auxiliary_scope_where_the_corpus_is_too_short(tmp_path):
    release = make_release(tmp_path, corpus={"from": "2023-01-02"})
    assert list(json.loads((release / "scopes.json").read_text())) == ["extended"]
