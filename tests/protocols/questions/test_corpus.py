"""Building, growing, amending and verifying the documents of a question set."""

import hashlib
import json

import pytest
from helpers.corpus import (
    days,
    document,
    found,
    make_corpus_release,
    news,
    question,
    write_corpus_recipe,
)
from helpers.datasets import save
from helpers.evaluator import assert_scores_agree, run_evaluator
from helpers.questions import make_questions_release, some_questions
from helpers.releases import read_rows

import foreseal
from foreseal import InputError
from foreseal.builders import corpus as writing
from foreseal.release.write_seal import seal_folder

FIRST = "corpora/documents-0000.jsonl"
SECOND = "corpora/documents-0001.jsonl"
MANIFEST = "corpus_manifest.json"


@pytest.fixture
def first(tmp_path):
    return make_corpus_release(tmp_path, news(range(1, 25)))


def grown(release, documents, name="next", **options):
    save(path := release.parent / f"{name}.csv", documents)
    output = release.parent / name
    return output, foreseal.resolve(release, output, version=name, documents=[path], **options)


def test_a_corpus_has_its_manifest_and_verifies(cli, tmp_path):
    built = cli("build", write_corpus_recipe(tmp_path, news()[::-1]), "-o", tmp_path / "r")
    assert "28 documents" in built.out and "Warnings" not in built.out
    data = (tmp_path / "r" / FIRST).read_bytes()
    [entry] = json.loads((tmp_path / "r" / MANIFEST).read_text())["corpora"]
    due = (FIRST, 28, len(data), hashlib.sha256(data).hexdigest())
    assert (entry["path"], entry["records"], entry["bytes"], entry["sha256"]) == due
    rows = read_rows(tmp_path / "r" / FIRST)
    assert [row["id"] for row in rows[:2]] == ["d1", "d2"]
    assert list(rows[0]) == ["id", "date", "title", "text", "url", "text_date"]
    report = foreseal.verify(tmp_path / "r")
    assert report and any("dates are true" in each for each in report.not_checked)
    assert run_evaluator(tmp_path / "r", "--check").returncode == 0


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.json", "a.jsonl.gz"])
def test_any_table_gives_the_same_release(first, tmp_path, name):
    save(tmp_path / name, news(range(1, 25)))
    again = foreseal.build(
        tmp_path / "inputs/recipe.toml", tmp_path / "r", documents=[tmp_path / name]
    )
    assert again.digest == foreseal.verify(first).digest


def test_a_release_is_built_again_from_its_own_files(first, tmp_path):
    own = {"sources": [first / "questions.jsonl"], "answers": [first / "references/answers.jsonl"]}
    again = foreseal.build(first / "recipe.json", tmp_path / "r", documents=[first], **own)
    assert again.digest == foreseal.verify(first).digest


def test_it_loads_with_its_documents_and_cutoffs(first):
    next_one, _ = grown(first, news(range(25, 27)))
    assert foreseal.load(next_one, "documents", split="train").num_rows == 26
    assert str(foreseal.load(next_one, "questions", split="train")[0]["cutoff"]) == "2024-03-10"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (document("x", 1, " "), "a.jsonl:29: this document has no text"),
        (document("x", 1, "a") | {"published": "03/04/2024"}, "date: .*ambiguous"),
        (document("d1", 1, "other"), "another document with the id 'd1'"),
        (document(1.5, 1, "a"), "neither text nor a whole number"),
        (document("x", 1, ["a"]), "is not text"),
    ],
)
def test_a_bad_document_is_named_or_on_request_skipped(tmp_path, row, cause):
    recipe = write_corpus_recipe(tmp_path, [*news(), row, news()[0]])
    with pytest.raises(InputError, match=cause):
        foreseal.build(recipe, tmp_path / "r")
    report = foreseal.build(recipe, tmp_path / "r", skip_invalid=True)
    assert (report.documents, report.warnings[0][:31]) == (28, "documents skipped as invalid: 1")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"columns": '{ text = "body" }'}, "needs the columns 'id', 'date', 'body'"),
        ({"columns": '{ dat = "published" }'}, "did you mean 'date'"),
        ({"columns": '{ date = "published", text = "body", text_date = "seen" }'}, "'seen'"),
        ({"documents": []}, "have no document"),
        ({"questions": [{"id": "a", "text": "When?"}]}, "needs a `cutoff`"),
        (
            {"questions": [question("rain", 10, known_from="2024-03-09T23:59Z")]},
            "cutoff.* is after",
        ),
    ],
)
def test_what_build_refuses(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        make_corpus_release(tmp_path, **settings)


def test_a_cutoff_is_by_default_the_day_of_the_deadline(tmp_path, keys):
    tail = (
        "[rounds.one]\ndeadline = 2099-01-13T23:00:00-05:00\nknown_from = 2099-01-15T00:00:00Z\n"
        f'organiser = "{(keys / "ed25519.pub").read_text().strip()}"\n'
    )
    asked = [{"id": name, "text": f"{name}?", "round": name} for name in ("one", "two")]
    recipe = write_corpus_recipe(tmp_path, questions=asked, answers=[], tail=tail)
    report = foreseal.build(recipe, tmp_path / "r")
    assert "the questions of two" in str(report.warnings)
    [row] = read_rows(tmp_path / "r/questions.jsonl")
    assert row["cutoff"] == "2099-01-14"
    late = [asked[0] | {"cutoff": "2099-01-16"}]
    with pytest.raises(InputError, match="its cutoff, 2099-01-16, is after"):
        make_corpus_release(tmp_path / "late", questions=late, answers=[], tail=tail)


def test_a_cutoff_that_nothing_holds_to_its_outcome_is_said(tmp_path):
    recipe = write_corpus_recipe(tmp_path, questions=[question("rain", 10, known_from=None)])
    assert "without `known_from`: 1" in foreseal.build(recipe, tmp_path / "r").warnings[0]
    assert "1 question without known_from" in str(foreseal.verify(tmp_path / "r").not_checked)


def test_without_documents_a_column_named_cutoff_is_like_any_other(tmp_path):
    release = make_questions_release(tmp_path, some_questions(cutoff="5%"), details=["cutoff"])
    assert read_rows(release / "questions.jsonl")[0]["details"] == {"cutoff": "5%"}
    with pytest.raises(InputError, match=r"has no \[documents\]"):
        foreseal.resolve(release, tmp_path / "next", version="2", documents=[tmp_path])


def test_it_grows_and_what_an_answered_question_saw_stays(first):
    before = foreseal.search(first, "rain report", cutoff="2024-03-20").results
    second, report = grown(first, [*news(), document("late", 2, "A report of rain")])
    assert (report.documents, len(read_rows(second / SECOND))) == (29, 5)
    assert "dated before 2024-03-20: 1" in report.warnings[0]
    assert (second / FIRST).read_bytes() == (first / FIRST).read_bytes()
    assert foreseal.verify(second)
    assert foreseal.diff(first, second).rules == (
        "its documents differ: there were 24, and now there are 29",
    )
    for options in ({}, {"allow_later_text": True}):
        assert (
            foreseal.search(second, "rain report", cutoff="2024-03-20", **options).results == before
        )
    assert found(second, "2024-03-27") == days(1, 27) | {"late"}
    third, _ = grown(second, news(), "third")
    assert len(list((third / "corpora").iterdir())) == 2 and foreseal.verify(third)
    with pytest.raises(InputError, match="a document cannot change"):
        grown(second, [document("d3", 3, "Rewritten")], "changed")


def withdraw(release, *ids):
    output = release.parent / "amended"
    return output, foreseal.amend(release, output, version="9", reason="Asked for", withdraw=ids)


def test_a_withdrawn_document_is_gone_for_good_and_the_rest_is_proven(first):
    second, _ = grown(first, news())
    amended, report = withdraw(second, "d3", "d26")
    assert report.amendment.summary == "2 documents withdrawn"
    assert foreseal.verify(amended).verdict == "ok"
    assert not any(b"number 3 " in path.read_bytes() for path in amended.rglob("*.*"))
    assert found(amended, "2024-04-01") == days(1, 29) - {"d3", "d26"}
    later, report = grown(amended, news(), "later")
    assert "withdrawn before: 2" in report.warnings[0]
    assert foreseal.verify(later) and "d3" not in found(later, "2024-04-01")


def test_what_a_withdrawal_refuses(tmp_path):
    release = make_corpus_release(tmp_path, [*news(), news()[2] | {"id": "copy"}])
    with pytest.raises(InputError, match="has no document 'nothing'"):
        withdraw(release, "nothing")
    with pytest.raises(InputError, match="would still hold the text of d3"):
        withdraw(release, "d3")


def dishonest_child(first, monkeypatch, spoil):
    """A maintainer's own builder, which makes every hash and manifest fit what it changed."""
    carry_on = writing.NewCorpus.carry_on

    def tampered(self, parent, withdraw=()):
        carry_on(self, parent, withdraw)
        rows = list(writing.read_part(parent.sealed, FIRST))
        tally = writing.PartTally(FIRST, [])
        self.entries[0] = self._write(tally, spoil(rows, tally.withdrawn))

    monkeypatch.setattr(writing.NewCorpus, "carry_on", tampered)
    return grown(first, news(range(25, 27)))[0]


def rewritten(rows, withdrawn):
    line = rows[0][1].replace(b"valley", b"future")
    return [(rows[0][0], line), *rows[1:]]


def quietly_withdrawn(rows, withdrawn):
    withdrawn.append(writing.trace_of(*rows[0]))
    return rows[1:]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (rewritten, "its documents are not those of the ancestor"),
        (lambda rows, _: rows[1:], "its documents are not those of the ancestor"),
        (quietly_withdrawn, "not those of the amendments"),
        (lambda rows, _: rows[::-1], "out of the order"),
        (lambda rows, _: [rows[0], *rows], "is repeated"),
    ],
)
def test_a_child_cannot_change_its_parents_documents(first, monkeypatch, spoil, cause):
    assert cause in str(foreseal.verify(dishonest_child(first, monkeypatch, spoil)).findings)


def test_a_child_cannot_slip_a_document_in_before_an_answered_cutoff(first, monkeypatch):
    monkeypatch.setattr(
        "foreseal.protocols.questions.with_documents.answered_until", lambda _: None
    )
    second, _ = grown(first, [document("late", 2, "It will rain")])
    assert "had answered" in str(foreseal.verify(second).findings)


def test_a_late_cutoff_fails_whoever_built_it(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("foreseal.protocols.questions.validity.cutoff_problems", lambda *_: ())
        release = make_corpus_release(
            tmp_path, questions=[question("rain", 10, cutoff="2024-03-12")]
        )
    assert "could give that away" in str(foreseal.verify(release).findings)


@pytest.mark.parametrize("change", [{"records": 1}, {"first_undated": "2024-03-20"}, {"path": "a"}])
def test_a_false_manifest_fails(tmp_path, monkeypatch, change):
    entry = writing.PartTally.entry
    with monkeypatch.context() as patch:
        patch.setattr(
            writing.PartTally, "entry", lambda self: writing.replace(entry(self), **change)
        )
        release = make_corpus_release(tmp_path, columns='{ date = "published", text = "body" }')
    assert MANIFEST in [each.path for each in foreseal.verify(release).findings]


@pytest.mark.parametrize("name", [FIRST, MANIFEST])
def test_leaving_a_file_out_or_spoiling_it_fails(first, name):
    (first / name).write_text("{")
    seal_folder(first)
    assert foreseal.verify(first).verdict == "failed"
    (first / name).unlink()
    seal_folder(first)
    assert foreseal.verify(first).verdict == "failed"


def test_it_is_scored_without_its_documents_if_it_is_pinned(hub, first, tmp_path):
    digest = foreseal.publish(first, "me/news", tag="v1").digest
    assert (
        foreseal.download("me/news", tmp_path / "got", revision="v1", corpora=False).exit_code == 0
    )
    foreseal.run(tmp_path / "got", "no-skill", tmp_path / "s.jsonl")
    assert foreseal.score(tmp_path / "got", tmp_path / "s.jsonl", digest=digest).missing == 0
    with pytest.raises(foreseal.CheckError, match="download the whole release"):
        found(tmp_path / "got", "2024-03-10")
    assert found("hf://datasets/me/news@v1", "2024-03-10") == days(1, 10)


def test_a_run_at_one_cutoff_is_ranked_against_a_baseline(first, tmp_path):
    rows = [{"id": f"{word}-10", "p": 0.2} for word in ("rain", "harvest", "market")]
    save(tmp_path / "agent.jsonl", rows)
    foreseal.run(first, "no-skill", tmp_path / "baseline.jsonl")
    assert_scores_agree(first, tmp_path / "agent.jsonl", cutoff="2024-03-10")
    entries = [tmp_path / "agent.jsonl", tmp_path / "baseline.jsonl"]
    page = foreseal.leaderboard(first, entries, tmp_path / "page", cutoff="2024-03-10")
    assert [each.rank for each in page.boards[0].standings] == [1, 2]
    assert foreseal.verify_page(tmp_path / "page", release=first)
