"""`verify PAGE --release RELEASE`, against a maker who renews every checksum. All data is synthetic."""

import shutil

import pytest
from helpers.locked import LockedRound, Setting
from helpers.pages import ROUNDS, Season, ranks, results_of, words, write_chances, yes_release
from helpers.releases import edit_json, faults, replace_in, reseal, write_rows

import foreseal
from foreseal.evaluate.leaderboard import check
from foreseal.evaluate.leaderboard.rosters import Rosters


@pytest.fixture(scope="module")
def season(tsa, tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    season = Season(folder, tsa, {"red": (0.9, 0.4), "blue": (0.7, 0.7)})
    plain = write_chances(folder / "plain.jsonl", [0.6] * 8, "r0-")
    (folder / "broken.csv").write_text("nothing")
    entries = [*season.all_but(), plain, folder / "broken.csv"]
    season.page(folder / "page", entries, scope=f"round-{ROUNDS[0]}")
    return season


@pytest.fixture
def page(season, tmp_path):
    return shutil.copytree(season.folder / "page", tmp_path / "page")


def verdict(season, page, **options):
    reseal(page)
    return foreseal.verify_page(
        page, release=season.release, **{"trust": [season.tsa.root]} | options
    )


def test_an_honest_page_verifies_and_says_what_stays_on_trust(season, page, cli):
    (page / ".gitattributes").write_text("* -text\n")
    done = cli(
        "verify",
        page,
        "--release",
        season.release,
        "--expect",
        "release",
        "--trust",
        season.tsa.root,
    )
    assert (done.code, done.out.splitlines()[0]) == (0, "OK: page; maker not identified")
    assert "The refusal of 1 input" in done.out
    assert "as --release RELEASE" in " ".join(cli("verify", page).out.split())
    assert cli("verify", page, "--release", season.release, "--quick").code == 2


def better_score(page):
    def edit(results):
        results["boards"][0]["standings"][1]["scores"]["brier"]["value"] -= 1e-6

    edit_json(page / "results.json", edit)


def drop_an_entry(page):
    (page / "entries/plain.jsonl").unlink()
    edit_json(page / "page.json", lambda manifest: manifest["entries"].remove("plain.jsonl"))


EDITS = {
    "a number in the results": (better_score, "results.json"),
    "a key added to the results": (lambda p: edit_json(p / "results.json", lambda r: r.update(winner="red")), "results.json"),
    "a number on the page": (lambda p: replace_in(p / "index.html", ">0.090<", ">0.080<"), "index.html"),
    "a number in the CSV": (lambda p: replace_in(p / "results.csv", ",0.090000", ",0.090001"), "results.csv"),
    "a sentence on the page": (lambda p: replace_in(p / "index.html", "but that may be luck", "by far"), "index.html"),
    "a sentence in the Markdown": (lambda p: replace_in(p / "results.md", "Nothing proves", "All shows"), "results.md"),
    "a sentence in the results": (lambda p: replace_in(p / "results.json", "but that may be luck", "by far"), "results.json"),
    "the script": (lambda p: replace_in(p / "index.html", "show();", "show();0;"), "index.html"),
    "an entry": (lambda p: replace_in(p / "entries/plain.jsonl", "0.6", "0.9"), "results.json"),
    "a receipt": (lambda p: replace_in(next(p.glob("entries/*blue*/private/forecast.jsonl")), "0.7", "0.9"), "results.json"),
    "an entry dropped": (drop_an_entry, "results.json"),
    "an option": (lambda p: edit_json(p / "page.json", lambda m: m.update(rank_by="log")), "results.json"),
    "an option that cannot be": (lambda p: edit_json(p / "page.json", lambda m: m.update(interval="x")), "page.json"),
    "a page added": (lambda p: (p / "winner.html").write_text("red"), "winner.html"),
    "the page removed": (lambda p: (p / "index.html").unlink(), "index.html"),
    "the manifest removed": (lambda p: (p / "page.json").unlink(), "page.json"),
}  # fmt: skip


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_fails_though_the_checksums_are_renewed(season, page, name):
    edit, path = EDITS[name]
    edit(page)
    report = verdict(season, page)
    assert (report.verdict, {path for _, path in faults(report)}) == ("failed", {path})


def test_last_digits_may_differ_as_they_do_between_machines(season, page):
    value = results_of(page)["overall"][0]["standings"][0]["relative_skill"]
    for name in ("results.json", "overall.csv"):
        replace_in(page / name, repr(value), repr(value + 3e-16))
    assert verdict(season, page).verdict == "ok"


def test_another_release_or_digest_fails(season, page, tmp_path):
    assert faults(foreseal.verify_page(page, release=season.open, trust=[season.tsa.root])) == {
        ("digest", "the release/SHA256SUMS")
    }
    assert faults(verdict(season, page, digest="0" * 64)) == {("digest", "SHA256SUMS")}


def test_roots_come_from_the_reader_alone_and_excuse_no_score(season, page):
    report = verdict(season, page, trust=[])
    assert (report.verdict, report.findings) == ("incomplete", ())
    assert any("only if you have your own reason" in each for each in report.not_checked)
    better_score(page)
    assert verdict(season, page, trust=[]).verdict == "failed"


def test_naming_a_root_that_nobody_has_excuses_no_edit(season, page):
    edit_json(page / "page.json", lambda manifest: manifest["roots"].append("f" * 64))
    replace_in(page / "results.json", "but that may be luck", "by far")
    assert verdict(season, page).verdict == "failed"


def test_another_versions_page_is_incomplete_but_its_numbers_are_still_checked(
    season, page, monkeypatch
):
    monkeypatch.setattr(check, "_WRITERS", ())
    report = verdict(season, page)
    assert [(each.name, each.status) for each in report.checks[-2:]] == [
        ("results", "ok"),
        ("rendering", "incomplete"),
    ]
    better_score(page)
    assert verdict(season, page).verdict == "failed"


def test_a_newer_format_is_incomplete(season, page):
    edit_json(page / "page.json", lambda manifest: manifest.update(format=5, more=1))
    assert verdict(season, page).verdict == "incomplete"


def test_no_page_is_made_from_part_of_a_release(release, tmp_path):
    shutil.rmtree(release / "corpora")
    with pytest.raises(foreseal.IncompleteError, match="lacks its corpora"):
        foreseal.leaderboard(release, [], tmp_path / "page")


@pytest.fixture(scope="module")
def locked(tsa, tmp_path_factory):
    """Red and its rival enter a time-locked round, and cheat locks rubbish. The release has no beacon."""
    setting = Setting(tmp_path_factory.mktemp("setting"), tsa).open_release()
    round = LockedRound(setting, tmp_path_factory.mktemp("locked"))
    receipts = [round.submit(team) for team in ("red", "rival", "cheat")]
    round.relock(receipts[2], (receipts[0] / "public/private.tle").read_bytes())
    round.close(*receipts)
    round.resolved = round.resolve()
    round.reveal()
    return round


def locked_page(round, output, *entries):
    page = foreseal.leaderboard(
        round.resolved, [round.home / e for e in entries], output, **round.trust
    )
    return page, foreseal.verify_page(output, release=round.resolved, **round.trust)


def test_one_beacon_brings_every_locked_entry_and_a_rubbish_lock_loses(locked, tmp_path):
    page, report = locked_page(locked, tmp_path / "page", "opened/red", "cheat")
    assert (report.verdict, page.unrevealed, page.overall[0].provisional) == ("ok", {}, ())
    assert ranks(page.boards[0]) == {"red": 1, "rival": 1}
    assert {each.name: each.forfeited for each in page.overall[0].standings}["cheat"] == ("2099H1",)
    assert "it is forfeited" in words(tmp_path / "page")


def test_a_rival_dropped_from_a_time_locked_round_fails(locked, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Rosters, "unlock", lambda self, present: ())
        page, _ = locked_page(locked, tmp_path / "page", "opened/red", "opened/cheat")
    assert page.unrevealed == {"2099H1": ("rival",)}
    assert (
        foreseal.verify_page(tmp_path / "page", release=locked.resolved, **locked.trust).verdict
        == "failed"
    )


def test_without_the_beacon_standings_are_provisional_and_a_gap_is_never_ok(locked, tmp_path):
    page, report = locked_page(locked, tmp_path / "page", "red", "cheat")
    assert (page.overall[0].provisional, report.verdict) == (("2099H1",), "incomplete")
    assert "these standings are provisional" in words(tmp_path / "page")
    whole, report = locked_page(locked, tmp_path / "whole", "red", "rival", "cheat")
    assert (whole.exit_code, report.verdict) == (3, "incomplete")


@pytest.mark.parametrize(("answer", "ranking"), [("yes", "same"), ("no", "differs")])
def test_an_audit_says_whether_the_ranking_differs(answer, ranking, keys, tmp_path):
    release = yes_release(tmp_path)
    foreseal.sign(release, key=keys / "ed25519")
    theirs = write_rows(
        tmp_path / "theirs.jsonl", [{"id": f"q{n}", "answer": answer} for n in range(11)]
    )
    foreseal.audit(release, tmp_path / "audit", answers=[theirs], key=keys / "rsa")
    entries = [
        write_chances(tmp_path / f"{n}.jsonl", [p] * 12) for n, p in (("high", 0.8), ("low", 0.3))
    ]
    options = {"audits": [tmp_path / "audit"], "signers": keys / "signers"}
    [audit] = foreseal.leaderboard(release, entries, tmp_path / "page", **options).audits
    said = words(tmp_path / "page")
    assert (audit.ranking, "“low” would be first" in said) == (ranking, ranking == "differs")
    assert ("rsa audited version 1 (independent)" in said, "1 answer went unchecked" in said) == (
        True,
        True,
    )
    assert (
        foreseal.verify_page(tmp_path / "page", release=release, signers=keys / "signers").verdict
        == "ok"
    )
    assert foreseal.verify_page(tmp_path / "page", release=release).verdict == "incomplete"


def test_an_amendment_that_changes_the_winner_stands_beside_the_first_ranks(season, tmp_path):
    void = [f"r1-{n}" for n in range(8)]
    trust = {"trust": [season.tsa.root]}
    foreseal.amend(
        season.release, tmp_path / "next", version="3", reason="Bad data", void=void, **trust
    )
    [overall] = foreseal.leaderboard(
        tmp_path / "next", season.all_but(), tmp_path / "page", **trust
    ).overall
    assert [(e.name, e.rank, e.amended.rank, e.amended.scored) for e in overall.standings] == [
        ("blue", 1, 2, 8),
        ("red", 2, 1, 8),
    ]
    for text in (words(tmp_path / "page"), (tmp_path / "page/results.md").read_text()):
        assert all(
            each in text
            for each in (
                "Under the amended answers, “red” would be first",
                "Bad data",
                "Amended rank",
            )
        )
    assert (
        foreseal.verify_page(tmp_path / "page", release=tmp_path / "next", **trust).verdict == "ok"
    )
