"""What an amendment of a question set must not do to its rounds and files."""

import pytest
from helpers.amendments import mended_recipe
from helpers.locked import public_line
from helpers.questions import make_questions_release
from helpers.releases import faults, reseal, sha256, toml, unfold, write_rows
from msgspec import UNSET
from msgspec.structs import replace

import foreseal
from foreseal.protocols.questions import amended_draft as amended
from foreseal.schemas.recipe import Recipe

ROUND = "[rounds.A]\ndeadline = 2099-01-13T23:00:00Z\n"


def question(id, **more):
    return {"id": id, "type": "binary", "text": f"{id}?", **more}


def yes(*ids):
    return [{"id": id, "answer": "yes"} for id in ids]


@pytest.fixture
def decided(tmp_path):
    asked = [question("a", round="A"), question("b", round="A"), question("spare")]
    return make_questions_release(tmp_path, asked, yes("a", "b"), tail=ROUND)


def amend(release, *rows, **options):
    home = release.parent
    sources = [write_rows(home / "mended.jsonl", rows)] if rows else []
    foreseal.amend(release, home / "v2", version="2", reason="A slip", sources=sources, **options)
    return home / "v2"


@pytest.mark.parametrize("void", [[], ["a", "b"]])
def test_a_decided_round_cannot_be_opened_again(void, decided):
    with pytest.raises(foreseal.InputError, match="A is decided"):
        amend(decided, question("spare", round="A"), void=void)


def test_a_question_that_left_its_round_counts_only_in_the_first_scores(decided, tmp_path):
    entry = write_rows(tmp_path / "s.jsonl", [{"id": "a", "p": 1}, {"id": "b", "p": 0}])
    mended = amend(decided, question("b"))
    scores = foreseal.score(mended, entry, scope="round-A").amended.comparison[0]
    assert (scores.metric, scores.first, scores.amended) == ("brier", 0.5, 0)
    assert foreseal.leaderboard(mended, [entry], tmp_path / "page", scope="round-A").boards


def test_no_round_asks_what_an_ancestor_answered(tmp_path, monkeypatch):
    first = make_questions_release(
        tmp_path, [question("a", round="A"), question("b")], yes("a", "b")
    )
    honest = amended.draft_of
    monkeypatch.setattr(
        amended, "draft_of", lambda r, q, answers, *rest: honest(r, q, {"b": answers["b"]}, *rest)
    )
    with pytest.raises(
        foreseal.InputError, match="the round A asks a, which an earlier version answered"
    ):
        foreseal.resolve(
            amend(first), tmp_path / "v3", version="3", open="A", deadline="2099-02-01"
        )


def test_no_round_asks_for_a_withheld_answer(tmp_path):
    asked = [question("a", round="A", scopes=["test"]), question("b")]
    with pytest.raises(foreseal.InputError, match="the maintainer knows it"):
        make_questions_release(tmp_path, asked, yes("a", "b"), withhold=["test"], tail=ROUND)


def test_a_round_that_was_called_off_holds_up_nothing(tmp_path, keys):
    rules = toml({"organiser": public_line(keys / "rsa"), "known_from": "2099-02-01T00:00:00Z"})
    asked, real = [question("a", round="A"), question("b")], {"synthetic": False}
    first = make_questions_release(tmp_path, asked, yes("b"), dataset=real, tail=ROUND + rules)
    assert foreseal.verify(amend(first, void=["A", "a"], key=keys / "rsa"))


def test_a_published_recipe_keeps_its_optional_questions(tmp_path):
    first = make_questions_release(tmp_path, optional=True)
    recipe = mended_recipe(first, tmp_path / "m", lambda r: r["dataset"].update(description="New"))
    report = foreseal.amend(first, tmp_path / "v2", version="2", reason="Words", recipe=recipe)
    assert [each.key for each in report.amendment.rules] == [("dataset", "description")]


def test_a_planted_record_of_an_amendment_fails(decided, tmp_path):
    foreseal.resolve(decided, tmp_path / "v2", version="2")
    foreseal.resolve(tmp_path / "v2", last := tmp_path / "v3", version="3")
    planted = f"lineage/{sha256(decided / 'SHA256SUMS')}/amendment.json"
    (unfold(last) / planted).write_text("anything")
    reseal(last)
    assert ("lineage", planted) in faults(foreseal.verify(last))


def test_only_an_amendment_drops_a_maintainers_file_from_the_list(tmp_path, monkeypatch):
    (tmp_path / "inputs").mkdir()
    (tmp_path / "inputs/RULES.md").write_text("The prize is 100.")
    first = make_questions_release(tmp_path, dataset={"files": ["RULES.md"]})

    def unlisted(recipe, until):
        return replace(recipe, dataset=replace(recipe.dataset, files=UNSET))

    monkeypatch.setattr(Recipe, "advanced", unlisted)
    with pytest.raises(foreseal.InputError, match="would change what the release has published"):
        foreseal.resolve(first, tmp_path / "v2", version="2")
