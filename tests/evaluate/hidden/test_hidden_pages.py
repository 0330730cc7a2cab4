"""A hidden test set: what its pages give away, and what the reveal proves of them. All synthetic."""

import shutil

import pytest
from helpers.evaluator import assert_scores_agree
from helpers.quizzes import COLOURS, INDEXES, colours, make_quiz, only_result, write_answers
from helpers.releases import reseal, tree, write_rows

import foreseal
from foreseal.evaluate.hidden.ladder import climb


class Quiz:
    """Forty withheld choices, or those of `rows`."""

    def __init__(self, folder, rows=None, **rules):
        rows = rows or colours(40)
        self.folder, self.private = folder, folder / "private"
        self.right = [each["answer"] for each in rows]
        self.release = make_quiz(folder, {"test.jsonl": rows}, withhold=["test"], **INDEXES | rules)
        self.pages = 0

    def entry(self, name, right):
        """One that gets the first so many right."""
        said = [each if n < right else each ^ 1 for n, each in enumerate(self.right)]
        return write_answers(self.folder / "entries" / f"{name}.json", said)

    def page(self, *entries, **options):
        self.pages += 1
        self.last = self.folder / f"page{self.pages}"
        return foreseal.leaderboard(
            self.release, entries, self.last, private=self.private, **options
        )

    def correct(self, version, answers=None, **options):
        if answers:
            rows = [{"id": id, "answer": answer} for id, answer in answers.items()]
            options["answers"] = [write_rows(self.folder / "fix.jsonl", rows)]
        output = self.folder / f"v{version}"
        report = foreseal.amend(
            self.release, output, version=version, reason="Wrong", private=self.private, **options
        )
        self.release = output
        return report

    def reveal(self):
        foreseal.resolve(self.release, self.folder / "revealed", version="9", private=self.private)
        return self.folder / "revealed"


@pytest.fixture
def quiz(tmp_path):
    return Quiz(tmp_path)


def shown(page):
    return {
        each.name: each.scores[board.metric].value
        for board in page.boards
        for each in board.standings
    }


def test_a_page_has_ranks_hashes_and_rounded_scores_alone(quiz, cli):
    entries = [quiz.entry(*each) for each in {"red": 33, "blue": 31, "<b>": 13}.items()]
    page = quiz.page(*entries)
    assert [(each.rank, each.name) for each in page.boards[0].standings] == [
        (1, "blue"),
        (1, "red"),
        (3, "<b>"),
    ]
    assert shown(page) == {"blue": 0.8, "red": 0.8, "<b>": 0.3}
    published = b"".join(tree(quiz.last).values())
    assert not (quiz.last / "entries").exists() and b"Which colour" not in published
    assert (
        b"forecast" not in published
        and '<th scope="row" class="name">&lt;b&gt;' in (quiz.last / "index.html").read_text()
    )
    checked = cli("verify", quiz.last, "--release", quiz.release)
    assert checked.code == 3 and "still withheld" in " ".join(checked.out.split())


def test_the_published_bytes_are_the_same_under_other_answers_that_round_alike(tmp_path):
    """So nothing else on the page can tell the answers: all but two of them differ here."""
    said = [0] * 40
    pages = []
    for name, right in (("one", [0] * 19 + [1] * 21), ("other", [2] * 19 + [0] * 21)):
        quiz = Quiz(
            tmp_path / name,
            [row | {"answer": each} for row, each in zip(colours(40), right, strict=True)],
        )
        digest = quiz.page(write_answers(tmp_path / "red.json", said)).release.encode()
        shutil.unpack_archive(quiz.last / "page.zip", quiz.last / "unpacked")
        pages.append(
            {
                name: data.replace(digest, b"")
                for name, data in tree(quiz.last).items()
                if not name.endswith(("SHA256SUMS", "page.zip"))
            }
        )
    assert pages[0] == pages[1]


def recovered(quiz, names, floor):
    """An entrant who knows a score to lie on the edge of rounding changes one answer in each entry."""
    base = [each if n % 40 < floor else each ^ 1 for n, each in enumerate(quiz.right)]
    scores = []
    for n, name in enumerate(names, -1):
        said = [each ^ (place == n) for place, each in enumerate(base)]
        scores.append(shown(quiz.page(write_answers(quiz.folder / f"{name}.json", said))).get(name))
    return sum(each not in (None, scores[0]) for each in scores[1:])


def test_a_team_that_probes_one_answer_at_a_time_learns_none(quiz):
    assert recovered(quiz, ["red"] * 41, floor=22) == 0


def test_a_team_under_many_names_learns_under_a_third(quiz):
    assert recovered(quiz, [f"red{n}" for n in range(41)], floor=22) == 12


def test_crafted_probabilities_give_nothing_away_unless_the_score_is_exact(tmp_path, cli):
    rows = [
        {"question": f"Coin {n}?", "answer": each["answer"] % 2}
        for n, each in enumerate(colours(40))
    ]
    quiz = Quiz(tmp_path, rows, type="binary", answer_is="option")
    chances = [0.5 + 2.0 ** -(n + 2) for n in range(40)]
    entry = write_rows(tmp_path / "e.jsonl", [{"id": n, "p": p} for n, p in enumerate(chances)])

    def right_guesses(brier):
        bits = round((sum(p * p for p in chances) - 40 * brier) * 2**40) % 2**40
        return sum(int(bit) == each for bit, each in zip(f"{bits:040b}", quiz.right, strict=True))

    def scored(*flags):
        return cli("score", quiz.release, entry, "--private", quiz.private, "--json", *flags).json[
            "results"
        ]["questions/binary"]

    assert right_guesses(scored("--exact")["brier"]) == 40
    result = scored()
    assert max(map(right_guesses, (result["brier"], shown(quiz.page(entry))["e"]))) < 28
    assert (
        result["step"],
        set(result["intervals"].values()),
        result["lead"],
        result["no_skill"],
    ) == (0.1, {None}, {}, {})
    for flags in (["--by", "id"], ["--per-question", tmp_path / "values.csv"], ["--where", "id=3"]):
        assert (
            "add --exact"
            in cli("score", quiz.release, entry, "--private", quiz.private, *flags).err
        )
    certain = write_rows(tmp_path / "sure.jsonl", [{"id": n, "p": 1} for n in range(40)])
    assert only_result(quiz.release, certain, private=quiz.private).infinite == 1


@pytest.mark.filterwarnings("ignore::foreseal.InputWarning")
@pytest.mark.parametrize("optional", [False, True])
def test_an_entry_of_one_row_is_not_told_that_answer(optional, tmp_path):
    quiz = Quiz(tmp_path, optional=optional)
    entry = write_answers(tmp_path / "one.json", quiz.right[:1])
    assert shown(quiz.page(entry)) == ({"one": 0} if optional else {})
    assert shown(quiz.page(entry, allow_missing=True)) == {"one": 0}
    with pytest.raises(foreseal.InputError, match="add --exact" if optional else "have no answer"):
        foreseal.score(quiz.release, entry, private=quiz.private)


def test_a_refusal_quotes_no_prediction(quiz):
    entry = write_rows(quiz.folder / "bad.jsonl", [{"id": 0, "probabilities": {"secret": 1}}])
    with pytest.warns(foreseal.InputWarning, match="secret"):
        assert quiz.page(entry).exit_code == 1
    assert b"secret" not in b"".join(tree(quiz.last).values())


def test_a_folder_is_a_team_whose_entries_count_once_and_from_page_to_page(quiz):
    for name, right in {"red/1": 20, "red/2": 23, "red/10": 32}.items():
        quiz.entry(name, right)
    first = quiz.page(quiz.folder / "entries/red")
    assert (shown(first), first.boards[0].standings[0].result["entries"]) == ({"red": 0.8}, 3)
    assert quiz.page(quiz.folder / "entries/red") == first
    later = quiz.page(quiz.entry("red", 35))
    assert (shown(later), later.boards[0].standings[0].result["entries"]) == ({"red": 0.8}, 4)


def test_a_team_does_not_depend_on_what_else_is_passed(quiz):
    red, blue = quiz.entry("red/submission", 32), quiz.entry("blue/submission", 20)
    assert (shown(quiz.page(red)), shown(quiz.page(blue))) == ({"red": 0.8}, {"blue": 0.5})
    page = quiz.page(red, blue, quiz.entry("monday/blue", 21), quiz.entry("tuesday/blue", 23))
    assert (shown(page), len(page.entries)) == ({"red": 0.8, "blue": 0.5}, 4)


@pytest.mark.filterwarnings("ignore::foreseal.InputWarning")
def test_no_column_is_chosen_for_a_file_that_needs_none_and_a_chosen_one_is_in_view(quiz):
    rows = [{"id": n, "answer": each, "seconds": 9} for n, each in enumerate(quiz.right)]
    red = write_rows(quiz.folder / "red.jsonl", rows)
    blue = write_rows(
        quiz.folder / "blue.jsonl",
        [{"id": r["id"], "pick": r["answer"], "seconds": 9} for r in rows],
    )
    assert shown(quiz.page(red, blue, columns={"answer": "seconds"})) == {"red": 1, "blue": 0}
    assert "Its column seconds was read as answer" in (quiz.last / "index.html").read_text()
    assert shown(quiz.page(red, blue, columns={"answer": "pick"})) == {"red": 1, "blue": 1}
    assert shown(quiz.page(red, blue)) == {"red": 1, "blue": 1}
    report = foreseal.verify_page(quiz.last, release=quiz.reveal(), entries=[red, blue])
    assert report and any("--column answer=seconds" in each for each in report.notes)


def test_an_entrant_is_told_that_the_page_scored_another_file_under_their_name(quiz):
    sent = quiz.entry("sent/red", 36)
    quiz.page(quiz.entry("red", 8))
    report = foreseal.verify_page(
        quiz.last, release=quiz.reveal(), entries=[quiz.private / "entries", sent]
    )
    assert report.verdict == "incomplete" and any(
        "no entry of this page" in e for e in report.not_checked
    )


def test_a_type_with_few_questions_is_not_shown(tmp_path):
    lone = {"type": "binary", "question": "Is it so?", "answer": 1}
    quiz = Quiz(tmp_path, [*colours(40), lone])
    assert [each.task for each in quiz.page(quiz.entry("red", 41)).boards] == ["questions/choice"]
    few = Quiz(tmp_path / "few", colours(7))
    with pytest.raises(foreseal.InputError, match="fewer than 8"):
        few.page(few.entry("red", 7))


def test_the_reveal_proves_each_earlier_page_under_the_answers_of_its_time(quiz, cli):
    red, blue = quiz.entry("red", 22), quiz.entry("blue", 21)
    assert shown(quiz.page(red, blue)) == {"red": 0.6, "blue": 0.5}
    quiz.correct("2", {"21": quiz.right[21] ^ 1})
    assert shown(quiz.page(red, blue)) == {"red": 0.5, "blue": 0.6}
    revealed = quiz.reveal()
    for page in (quiz.folder / "page1", quiz.folder / "page2"):
        assert (
            cli("verify", page, "--release", revealed, "--entries", quiz.private / "entries").code
            == 0
        )
        own = foreseal.verify_page(page, release=revealed, entries=[red])
        assert own.verdict == "incomplete" and any(
            "The scores of blue" in each for each in own.not_checked
        )
        assert foreseal.verify_page(page, release=revealed).verdict == "incomplete"
    [board] = foreseal.leaderboard(revealed, [red, blue], quiz.folder / "open").boards
    assert (
        board.leader == "blue"
        and "version 1, which were revised since, “red” would be first" in " ".join(board.verdict)
    )
    assert foreseal.verify_page(quiz.folder / "open", release=revealed)
    assert_scores_agree(revealed, red)


@pytest.mark.parametrize("lie", ["a higher score", "no score"])
def test_a_false_score_fails_even_for_an_entrant_who_has_only_their_own_entry(
    lie, quiz, monkeypatch
):
    red, blue = quiz.entry("red", 30), quiz.entry("blue", 20)

    def dishonest(entries, metric, step):
        rung = climb(entries, metric, step)
        return (
            rung
            if rung.score > 0.6
            else rung._replace(score=0.9)
            if lie == "a higher score"
            else None
        )

    with monkeypatch.context() as patch:
        patch.setattr("foreseal.evaluate.hidden.ladder.climb", dishonest)
        quiz.page(red, blue)
    assert foreseal.verify_page(quiz.last, release=quiz.release).verdict == "incomplete"
    assert (
        foreseal.verify_page(quiz.last, release=quiz.reveal(), entries=[blue]).verdict == "failed"
    )


def test_words_or_ranks_that_do_not_follow_from_the_scores_fail_before_the_reveal(quiz):
    quiz.page(quiz.entry("red", 30), quiz.entry("blue", 20))
    for name, (old, new) in {
        "index.html": ("<td>0.5<", "<td>0.7<"),
        "results.json": ('"rank": 2', '"rank": 1'),
    }.items():
        forged = shutil.copytree(quiz.last, quiz.folder / name)
        (forged / name).write_text((forged / name).read_text().replace(old, new))
        reseal(forged)
        assert foreseal.verify_page(forged, release=quiz.release).verdict == "failed"


def test_another_lineages_reveal_proves_nothing(quiz, tmp_path):
    red = quiz.entry("red", 30)
    quiz.page(red)
    other = Quiz(tmp_path / "other").reveal()
    assert foreseal.verify_page(quiz.last, release=other, entries=[red]).verdict == "failed"


def test_a_correction_stays_hidden_and_the_reveal_shows_both(quiz):
    entry = quiz.entry("red", 40)
    before = tree(quiz.release)
    report = quiz.correct("2", {"17": quiz.right[17] ^ 1}, void=["23"])
    assert report.amendment.summary == "withheld answers corrected" and foreseal.verify(
        quiz.release
    )
    assert (report.amendment.voided_questions, bool(report.amendment.answers)) == ((), False)
    rows = ("questions.jsonl", "references/answers.jsonl", "splits/test.jsonl")
    assert all(tree(quiz.release)[name] == before[name] for name in rows)
    quiz.correct("3", {"17": quiz.right[17] ^ 2})
    result = only_result(quiz.release, entry, private=quiz.private, exact=True)
    assert (result.accuracy, result.void) == (38 / 39, 1)
    revealed = quiz.reveal()
    assert any(
        "corrected while they were withheld: 2" in each for each in foreseal.verify(revealed).notes
    )
    first, second, third = (COLOURS[quiz.right[17] ^ each] for each in range(3))
    card = (revealed / "README.md").read_text()
    assert (
        f"| 17 | {first} | {second} |" in card
        and f"| 17 | {second} | {third} |" in card
        and "| (void) |" in card
    )


def test_a_withheld_answer_is_corrected_only_with_its_folder_and_only_if_it_changes(quiz):
    fix = write_rows(quiz.folder / "f.jsonl", [{"id": 0, "answer": quiz.right[0]}])
    with pytest.raises(foreseal.InputError, match="pass --private DIR"):
        foreseal.amend(
            quiz.release, quiz.folder / "out", version="2", reason="Wrong", answers=[fix]
        )
    with pytest.raises(foreseal.InputError, match="nothing would change"):
        quiz.correct("2", {"0": quiz.right[0]})
    backup = shutil.copytree(quiz.private, quiz.folder / "backup")
    quiz.correct("2", {"0": quiz.right[0] ^ 1})
    with pytest.raises(foreseal.InputError, match="it lacks a correction"):
        foreseal.resolve(quiz.release, quiz.folder / "out", version="3", private=backup)


@pytest.mark.parametrize(
    "trick", ["undo it", "another answer", "another past", "drop it", "add one"]
)
def test_a_reveal_must_open_just_what_was_committed_to(trick, quiz, monkeypatch):
    from msgspec.structs import replace

    from foreseal.protocols.questions import withheld

    quiz.correct("2", {"5": quiz.right[5] ^ 1})
    honest = withheld.reveal

    def dishonest(rules, folder):
        if trick == "add one":
            answer = replace(honest(rules, folder)[1]["6"], answer=COLOURS[quiz.right[6] ^ 1])
            rules = withheld.correct(rules, {"6": answer}, folder)
        rules, answers = honest(rules, folder)
        first = rules.corrections[0]
        other = replace(answers["5"], answer=COLOURS[quiz.right[5] ^ 2])
        return {
            "undo it": (rules, answers | {"5": first.before[0]}),
            "another answer": (
                replace(rules, corrections=(replace(first, after=(other,)),)),
                answers | {"5": other},
            ),
            "another past": (
                replace(rules, corrections=(replace(first, before=(other,)),)),
                answers,
            ),
            "drop it": (replace(rules, corrections=()), answers | {"5": first.before[0]}),
            "add one": (rules, answers),
        }[trick]

    with monkeypatch.context() as patch:
        patch.setattr(withheld, "reveal", dishonest)
        patch.setattr("foreseal.workflows.rounds.resolve.changes_since", lambda *_: ())
        revealed = quiz.reveal()
    assert foreseal.verify(revealed).verdict == "failed"


def test_an_amendment_cannot_drop_a_correction(quiz, monkeypatch):
    from msgspec.structs import replace

    quiz.correct("2", {"5": quiz.right[5] ^ 1})
    with monkeypatch.context() as patch:
        patch.setattr(
            "foreseal.protocols.questions.withheld.correct",
            lambda rules, *_: replace(rules, corrections=()),
        )
        quiz.correct("3", {"6": quiz.right[6] ^ 1})
    assert any("was dropped" in each.message for each in foreseal.verify(quiz.release).findings)
