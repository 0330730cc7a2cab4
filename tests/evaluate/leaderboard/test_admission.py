"""Who gets onto a page, under which name, and what of it is published. All data is synthetic."""

import shlex
import shutil

import pytest
from helpers.ideas import JULY, monthly_papers, write_ideas_recipe
from helpers.pages import ROUNDS, Season, ranks, words, write_chances, yes_release
from helpers.questions import make_questions_release, write_forecast
from helpers.releases import tree, write_rows

import foreseal
from foreseal.evaluate.leaderboard.manifest import place
from foreseal.release.trust import anchors, receipts
from foreseal.support import limits

FIRST = ROUNDS[0]


@pytest.fixture(scope="module")
def season(tsa, tmp_path_factory):
    return Season(tmp_path_factory.mktemp("season"), tsa, {"red": (0.9, 0.4), "blue": (0.7, 0.7)})


def test_entries_with_one_file_name_get_their_own_names_and_a_command_that_works(
    cli, tmp_path, monkeypatch
):
    release = shutil.copytree(yes_release(tmp_path / "r"), tmp_path / "RELEASE")
    paths = [
        write_chances(tmp_path / n / "forecast.jsonl", [p] * 12) for n, p in (("a", 1), ("b", 0))
    ]
    page = foreseal.leaderboard(release, paths, tmp_path / "first")
    assert ranks(page.boards[0]) == {"a/forecast": 1, "b/forecast": 2}
    monkeypatch.chdir(tmp_path)
    assert [cli(*shlex.split(line)[1:]).code for line in page.command.splitlines()] == [0, 0]
    assert tree(tmp_path / "page") == tree(tmp_path / "first")


def test_any_label_gets_a_place_of_its_own_that_every_system_can_hold():
    labels = [
        "a.csv",
        "A.csv",
        "a/b.csv",
        "a-b.csv",
        "nul.csv",
        "a:b",
        "é",
        "..",
        "x" * 300,
        ".git",
    ]
    places = [place("entries", each).removeprefix("entries/") for each in labels]
    assert len(set(map(str.lower, places))) == len(labels)
    assert all(each.isascii() and len(each) < 100 and not set(each) & set("/:") for each in places)
    assert not any(each.startswith((".", "nul.")) for each in places)


def test_a_root_that_is_not_built_in_is_named_and_its_entries_stand_apart(
    season, tmp_path, monkeypatch
):
    page = season.page(tmp_path / "own")
    root = page.entries[0].root
    said = words(tmp_path / "own")
    assert (root.built_in, page.overall[0].roots) == (False, (root.fingerprint,))
    assert f"Its fingerprint is {root.fingerprint}" in said
    assert ("Said to be made in advance" in said, "Made in advance Overall" in said) == (
        True,
        False,
    )
    assert ("only if you have your own reason to trust it" in said, "root.pem" in said) == (
        True,
        False,
    )
    assert root.fingerprint in (tmp_path / "own/results.md").read_text()
    monkeypatch.setitem(anchors.BUILT_IN_ROOTS, root.fingerprint, "Test")
    assert season.page(tmp_path / "built-in").overall[0].roots == ()
    said = words(tmp_path / "built-in")
    assert ("Made in advance" in said, "(built-in root)" in said, "--trust" in said) == (
        True,
        True,
        False,
    )


def test_a_rostered_name_is_reserved(season, tmp_path):
    stranger = season.freeze(FIRST, "red", 1.0, tmp_path / "a")
    plain = write_chances(tmp_path / "Red.jsonl", [1.0] * 8, "r0-")
    entries = [stranger, plain, *season.all_but((FIRST, "red"))]
    page = season.page(tmp_path / "page", entries, scope=f"round-{FIRST}")
    assert ranks(page.boards[-1]) == {"red (unconfirmed)": 1, "Red (unconfirmed)": 1}
    assert page.unrevealed == {FIRST: ("red",)}


def test_a_copy_of_a_receipt_is_not_ranked_twice(season, tmp_path):
    original = season.receipts[FIRST]["red"]
    copies = [
        shutil.copytree(original, tmp_path / "copy"),
        shutil.make_archive(tmp_path / "z", "zip", original),
    ]
    page = season.page(tmp_path / "page", [*copies, *season.all_but()])
    assert ranks(page.boards[0]) == {"red": 1, "blue": 2}
    assert [each.refused for each in page.entries if each.refused] == [
        "it is a copy of 2099-01-16/red/receipt"
    ] * 2
    assert foreseal.verify_page(tmp_path / "page", release=season.release, trust=[season.tsa.root])


def test_stripping_a_receipts_stamps_takes_no_round_out_of_the_standings(season, tmp_path):
    stripped = shutil.copytree(season.receipts[ROUNDS[1]]["red"], tmp_path / "stripped")
    shutil.rmtree(stripped / "public/stamps")
    page = season.page(tmp_path / "page", [stripped, *season.all_but((ROUNDS[1], "red"))])
    assert page.overall == season.page(tmp_path / "honest").overall


def test_without_trust_a_team_is_unproven_and_not_also_unrevealed(season, tmp_path):
    page = season.page(tmp_path / "page", trust=[])
    assert ({each.timing for each in page.entries}, page.unrevealed) == ({"unproven"}, {})
    assert ranks(page.overall[0]) == {"blue": 1, "red": 2}


def test_the_roster_is_checked_once_however_many_receipts_there_are(season, tmp_path, monkeypatch):
    calls, check = [], receipts.check_roster
    monkeypatch.setattr(receipts, "check_roster", lambda *given: calls.append(1) or check(*given))
    season.page(tmp_path / "page")
    assert len(calls) == 2 * len(ROUNDS)  # to verify the release, and to score


def test_desktop_clutter_among_entries_is_overlooked(tmp_path):
    release, entry = yes_release(tmp_path), write_chances(tmp_path / "in/a.jsonl", [0.6] * 12)
    for name in ("._a.jsonl", ".DS_Store", "desktop.ini", "a.jsonl:Zone.Identifier"):
        (entry.parent / name).write_bytes(b"\0")
    (entry.parent / "__MACOSX").mkdir()
    page = foreseal.leaderboard(release, list(entry.parent.iterdir()), tmp_path / "page")
    assert [each.name for each in page.entries] == ["a"]


def test_nothing_secret_is_published(season, tmp_path):
    secret = tmp_path / "id_ed25519"
    secret.write_text("SECRET\n")
    receipt = shutil.copytree(season.receipts[FIRST]["red"], tmp_path / "receipt")
    (receipt / "public/extra").symlink_to(secret)
    season.page(tmp_path / "resolved", [receipt, secret])
    assert (tmp_path / "resolved/entries/receipt/private/forecast.jsonl").exists()
    assert b"SECRET" not in b"".join(tree(tmp_path / "resolved").values())
    early = foreseal.leaderboard(season.open, [receipt], tmp_path / "open", trust=[season.tsa.root])
    assert (bool(early.entries[0].refused), (tmp_path / "open/entries").exists()) == (True, False)


def test_nothing_computed_from_withheld_answers_enters_a_page(tmp_path):
    release = make_questions_release(tmp_path, withhold=["test"])
    entry = write_forecast(release, tmp_path / "a.jsonl")
    assert {
        each.scored for each in foreseal.leaderboard(release, [entry], tmp_path / "all").boards
    } == {4}
    hidden = foreseal.leaderboard(release, [entry], tmp_path / "test", scope="test")
    assert (hidden.boards, (tmp_path / "test/entries").exists()) == ((), False)


def test_too_many_entries_are_refused_at_once(tmp_path):
    entries = [tmp_path / str(n) for n in range(limits.PAGE_ENTRIES + 1)]
    with pytest.raises(foreseal.InputError, match="at most 5,000 entries"):
        foreseal.leaderboard(tmp_path / "absent", entries, tmp_path / "page")


@pytest.fixture
def judged(ideas_server, keys, tmp_path):
    """Judges an entry, and gives its folder of judgments."""

    def judge(release, entry, key="ed25519", trust=(), **model):
        folder = tmp_path / f"j{len(list(tmp_path.glob('j*')))}"
        model = ideas_server.model(**model)
        options = {"embedder": "words", "controls": False, "key": keys / key, "trust": trust}
        foreseal.judge(release, entry, folder, model=model, **options)
        return folder

    return judge


def ideas_page(release, tmp_path, entries, judgments, keys, **options):
    options = {"signers": keys / "signers", "allow_missing": True} | options
    return foreseal.leaderboard(release, entries, tmp_path / "page", judgments=judgments, **options)


def test_judges_with_other_settings_share_no_board_and_null_judgments_show(
    ideas_release, judged, keys, tmp_path
):
    a = write_rows(tmp_path / "a", [{"id": JULY, "ideas": [{"title": "k7x0=333 k7x1=bad"}]}])
    b = write_rows(tmp_path / "b", [{"id": JULY, "ideas": [{"title": "k7x0=333"}]}])
    judgments = [judged(ideas_release, a), judged(ideas_release, b, reply_tokens=77)]
    page = ideas_page(ideas_release, tmp_path, [a, b], judgments, keys)
    assert sorted(list(ranks(each).items()) for each in page.boards) == [[("a", 1)], [("b", 1)]]
    assert "null judgments, which were unreadable and earn nothing: 1" in words(tmp_path / "page")
    check = {"release": shutil.copytree(ideas_release, tmp_path / "signed")}
    foreseal.sign(check["release"], key=keys / "rsa")
    assert (
        foreseal.verify_page(tmp_path / "page", signers=keys / "signers", **check).verdict == "ok"
    )
    assert foreseal.verify_page(tmp_path / "page", **check).verdict == "incomplete"


def test_a_key_that_is_listed_under_an_entrys_name_does_not_judge_it(
    ideas_release, judged, keys, tmp_path
):
    entry = write_rows(tmp_path / "rsa.jsonl", [{"id": JULY, "ideas": [{"title": "k7x0=333"}]}])
    page = ideas_page(ideas_release, tmp_path, [entry], [judged(ideas_release, entry, "rsa")], keys)
    assert [each.group for each in page.boards] == ["self-judged"]


@pytest.fixture(scope="module")
def ideas_round(tsa, keys, tmp_path_factory):
    """A resolved round whose judge is `named`, and the receipt that the key `ecdsa` signed for red."""
    folder = tmp_path_factory.mktemp("ideas-round")
    recipe = write_ideas_recipe(
        folder,
        monthly_papers(2098),
        tail='[rounds.2098-07]\njudge = "named"\nembedder = "words"\n',
        corpus={"from": "2097-10-01", "until": "2098-06-01"},
        first_cutoff="2098-07",
        last_cutoff="2098-07",
    )
    foreseal.build(recipe, opened := folder / "open")
    rows = [
        {"id": f"{t}/forecast/ideas/2098-07", "ideas": [{"title": "k9x0=333"}]}
        for t in ("fruit", "tools")
    ]
    forecast, receipt = write_rows(folder / "f.jsonl", rows), folder / "receipt"
    foreseal.freeze(opened, forecast, receipt, team="red", key=keys / "ecdsa", **tsa.use)
    foreseal.close(opened, [receipt], folder / "roster", **tsa.use)
    later = {"sources": [folder / "papers.jsonl"], "until": "2098-12-01", "version": "2"}
    foreseal.resolve(
        opened, folder / "resolved", rosters=[folder / "roster"], trust=[tsa.root], **later
    )
    return folder / "resolved", receipt


@pytest.mark.parametrize(
    ("name", "key", "group", "caution"),
    [
        pytest.param("named", "ed25519", "prospective", "Said to be made", id="the named judge ranks"),
        pytest.param("other", "ed25519", "self-judged", "named named as its judge", id="a round warning keeps a judgment from being ranked"),
        pytest.param("named", "ecdsa", "self-judged", "signed by a team's key", id="a team's key in signers is never a judge's"),
    ],
)  # fmt: skip
def test_who_may_judge_a_round(ideas_round, judged, keys, tsa, tmp_path, name, key, group, caution):
    release, receipt = ideas_round
    judgments = [judged(release, receipt, key, [tsa.root], name=name)]
    page = ideas_page(release, tmp_path, [receipt], judgments, keys, trust=[tsa.root])
    assert ([each.group for each in page.boards], caution in words(tmp_path / "page")) == (
        [group],
        True,
    )
