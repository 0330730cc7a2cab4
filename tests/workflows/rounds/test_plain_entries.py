"""Spreadsheets and forms' exports on a roster, and how an organiser or an entrant might abuse them."""

import json
import shutil
from datetime import datetime

import openpyxl
import pytest
from helpers.league import write_table
from helpers.locked import public_line, zipped
from helpers.pages import all_yes, words, yes_or_no
from helpers.questions import make_questions_release
from helpers.releases import edit_json, sha256, tree, write_rows
from helpers.rounds import restamp

import foreseal
from foreseal.release.trust.ssh_keygen import make_signature

QUESTIONS = yes_or_no(3, round="r")
TIMES = "deadline = 2099-01-13T23:00:00Z\nknown_from = 2099-01-16T00:00:00Z\n"


class Plain:
    """One plain round, played by hand."""

    def __init__(self, home, setting, lock=True, plain=True):
        self.home, self.setting, self.inbox = home, setting, home / "inbox"
        self.roster, self.trust, self.lock = home / "roster", setting.trust, lock
        table = f'[rounds.r]\n{TIMES}organiser = "{public_line(setting.organiser)}"\n'
        table += f"plain = {str(plain).lower()}\n"
        table += f'chain = "{setting.info}"\n' if lock else ""
        self.release = make_questions_release(home, QUESTIONS, [], tail=table)
        (self.inbox / "entries/r").mkdir(parents=True)

    def drop(self, name, chance=0.625):
        rows = [{"id": each["id"], "p": chance} for each in QUESTIONS]
        return write_table(self.inbox / "entries/r" / name, rows)

    def freeze(self, team, **options):
        options |= {"chain": self.setting.info, **self.setting.tsa.use}
        table = write_rows(self.home / "own.jsonl", [{"id": q["id"], "p": 0.9} for q in QUESTIONS])
        foreseal.freeze(self.release, table, self.inbox / team, team=team, **options)

    def close(self, *named, **options):
        options = {"inbox": self.inbox, "key": self.setting.organiser} | options
        return foreseal.close(self.release, named, self.roster, **self.setting.tsa.use, **options)

    def reveal(self):
        beacon = self.setting.chain.beacon_at(datetime.fromisoformat("2099-01-16T00:00:00Z"))
        path = write_rows(
            self.home / "b.json", [{"round": beacon.round, "signature": beacon.signature}]
        )
        options = {"beacon": path} if self.lock else {}
        return foreseal.reveal(
            self.release, self.roster, self.home / "out", **options, **self.trust
        )

    def page(self, entries=()):
        answers = write_rows(self.home / "outcome.jsonl", all_yes(QUESTIONS))
        options = {"answers": [answers], "rosters": [self.roster], "key": self.setting.organiser}
        self.resolved = self.home / "resolved"
        foreseal.resolve(self.release, self.resolved, version="2", **options, **self.trust)
        return foreseal.leaderboard(self.resolved, entries, self.home / "page", **self.trust)

    def check_own(self, table):
        return foreseal.verify_forecast(
            table, release=self.release, roster=self.roster, **self.trust
        )

    def check_roster(self):
        return foreseal.verify_roster(
            [self.roster], release=self.release, inbox=self.inbox, **self.trust
        )

    def forge(self, team, change):
        """Edit a commitment, and list, sign and stamp the result as the organiser could."""
        commitment, roster = (
            self.roster / f"commitments/{team}/commitment.json",
            self.roster / "roster.json",
        )
        edit_json(commitment, change)
        plain = json.loads(commitment.read_bytes())["plain"]
        edit_json(
            roster,
            lambda each: each["entries"][0].update(commitment=sha256(commitment), plain=plain),
        )
        signature, _ = make_signature(roster.read_bytes(), self.setting.organiser)
        (self.roster / "roster.json.sig").write_bytes(signature)
        restamp(roster, self.setting.tsa)


@pytest.fixture
def play(setting, tmp_path):
    return Plain(tmp_path, setting)


@pytest.mark.parametrize("lock", [True, False])
def test_a_table_is_on_the_roster_comes_out_as_a_receipt_and_ranks_as_made_in_advance(
    setting, tmp_path, lock
):
    play = Plain(tmp_path, setting, lock)
    table = play.drop("Red Team (1).csv")
    report = play.close()
    assert (report.teams, report.plain, report.keyless) == (("red-team",), ("red-team",), ())
    [entry] = json.loads((play.roster / "roster.json").read_bytes())["entries"]
    assert entry["plain"]["file"] == sha256(table)
    assert any(b"0.625" in data for data in tree(play.roster).values()) != lock
    assert play.check_own(table).timing == "prospective"
    assert play.check_roster().verdict == "ok"

    assert play.reveal().opened == ("red-team",)
    assert play.check_own(table).verdict == "ok"
    page = play.page([tmp_path / "out/red-team"])
    [standing] = page.boards[0].standings
    assert (page.boards[0].group, standing.scores["brier"].value) == ("prospective", 0.375**2)
    for phrase in (
        "Plain entries: red-team",
        "not by the deadline",
        "organiser's word",
        "read the inbox",
    ):
        assert phrase in words(tmp_path / "page")
    assert foreseal.verify(play.resolved, **play.trust)
    assert foreseal.verify_page(tmp_path / "page", release=play.resolved, **play.trust)
    assert (
        foreseal.score(play.resolved, tmp_path / "out/red-team", **play.trust).timing
        == "prospective"
    )


def test_a_page_cannot_leave_out_a_plain_entry_of_a_round_without_a_lock(setting, tmp_path):
    play = Plain(tmp_path, setting, lock=False)
    play.drop("red.csv")
    play.close()
    assert [(each.name, each.timing) for each in play.page().entries] == [("red", "prospective")]


def test_any_table_that_score_reads_is_an_entry_and_notes_beside_them_are_none(play):
    folder, rows = play.inbox / "entries/r", [{"id": q["id"], "p": "70%"} for q in QUESTIONS]
    write_table(folder / "semi.csv", rows, delimiter=";", encoding="utf-16")
    write_rows(folder / "lines.jsonl", rows)
    (folder / "packed.zip").write_bytes(zipped({"x.csv": (folder / "semi.csv").read_bytes()}))
    book = openpyxl.Workbook()
    for row in [("id", "p"), *((each["id"], 0.7) for each in rows)]:
        book.active.append(row)
    book.save(folder / "Zoë.xlsx")
    for name in ("README.md", ".gitkeep", "~$Zoë.xlsx"):
        (folder / name).write_text("no entry")
    report = play.close()
    assert (report.teams, report.refused) == (("lines", "packed", "semi", "zoe"), {})
    entries = json.loads((play.roster / "roster.json").read_bytes())["entries"]
    assert len({each["plain"]["forecast"] for each in entries}) == 1


def test_each_table_that_does_not_count_is_refused_with_its_reason(play):
    play.drop("good.csv")
    play.drop("good.tsv")  # the same forecasts again
    play.drop("wrong.csv", 70)
    play.drop("bob@example.org.csv")
    play.drop("cy@example.org.csv")
    report = play.close()
    assert report.teams == ("good",)
    causes = ["call it after the team", "call it after the team", "like a percentage"]
    assert [
        cause in reason for cause, reason in zip(causes, report.refused.values(), strict=True)
    ] == [True] * 3
    assert b"example.org" not in (play.roster / "roster.json").read_bytes()


def test_a_rivals_file_of_a_like_name_neither_knocks_a_team_out_nor_takes_its_place(play):
    own = play.drop("red.csv", 0.9)
    other = play.drop("RED.csv", 0.1)
    play.drop("red (1).csv", 0.2)
    report = play.close()
    assert (len(report.teams), report.refused) == (3, {})
    assert "all called red" in report.warnings[0]
    entries = json.loads((play.roster / "roster.json").read_bytes())["entries"]
    assert [e["plain"]["file"] for e in entries if not e["plain"]["sender"]] == [sha256(own)]
    assert play.check_roster().verdict == "ok"
    play.reveal()
    assert (play.check_own(own).verdict, play.check_own(other).verdict) == ("ok", "ok")
    assert len(play.page().boards[0].standings) == 3


def test_a_roster_of_a_later_release_asks_for_that_release(play):
    table, first = play.drop("red.csv"), play.release
    play.release = play.home / "second"
    foreseal.resolve(first, play.release, version="1.1", key=play.setting.organiser, **play.trust)
    play.close()
    play.release = first
    with pytest.raises(foreseal.IncompleteError, match="get the newest release"):
        play.check_own(table)


def test_a_round_that_is_not_plain_says_so(setting, tmp_path):
    play = Plain(tmp_path, setting, plain=False)
    play.drop("red.csv")
    with pytest.raises(foreseal.CheckError, match="takes no plain tables"):
        play.close()


def test_a_plain_entry_takes_no_name_from_a_key_and_none_from_the_list(play, tmp_path):
    play.freeze("red", key=play.setting.key("red"))
    play.drop("red.csv")
    play.drop("blue.csv")
    assert [each.partition(".")[0] for each in play.close().teams] == ["blue", "red", "red"]
    shutil.rmtree(play.roster)
    play.drop("stranger.csv")
    red, organiser = map(public_line, (play.setting.key("red"), play.setting.organiser))
    (tmp_path / "signers").write_text(f"red {red}\nblue,red {organiser}\n")
    report = play.close(signers=tmp_path / "signers")
    assert (report.teams, report.plain) == (("blue", "red"), ("blue",))
    play.reveal()
    assert {each.name: each.authenticated for each in play.page().entries} == {
        "blue": False,
        "red": True,
    }


def test_an_entrant_cannot_hand_in_a_plain_commitment_to_go_without_a_stamp(play):
    table = play.drop("red.csv")
    play.close()
    shutil.move(play.roster / "commitments/red", play.inbox / "red")
    shutil.rmtree(play.roster)
    table.unlink()
    with pytest.raises(foreseal.CheckError, match="only `close` makes"):
        play.close()


def test_a_plain_receipt_proves_nothing_without_a_roster_that_lists_it(play):
    play.drop("red.csv")
    play.close()
    play.reveal()
    (play.home / "out/red/public/stamps").mkdir()
    restamp(play.home / "out/red/public/commitment.json", play.setting.tsa)
    report = foreseal.verify_forecast(play.home / "out/red", release=play.release, **play.trust)
    assert (report.timing, report.verdict) == ("unproven", "incomplete")


def test_a_team_sees_that_it_was_left_off_though_another_has_its_forecasts(play):
    play.drop("blue.csv")
    play.close()
    report = play.check_own(play.drop("red.csv"))
    assert (report.verdict, "no plain entry of red" in str(report.findings[0])) == ("failed", True)
    assert (play.check_roster().verdict, play.check_roster().left_off) == ("incomplete", ("red",))


def test_the_organiser_cannot_pair_a_files_hash_with_other_forecasts(play):
    play.drop("red.csv", 0.1)
    play.close()
    table = play.drop("red.csv", 0.9)
    play.forge("red", lambda each: each["plain"].update(file=sha256(table)))
    report = play.check_own(table)
    assert (report.verdict, "with other forecasts" in str(report.findings[0])) == ("failed", True)
    assert play.check_roster().left_off == ("red",)


def test_a_spoiled_lock_of_a_plain_entry_puts_the_page_in_doubt(play):
    """The organiser made that lock, so it proves no forfeit."""
    play.drop("red.csv")
    play.drop("white.csv")
    play.close()
    lock = shutil.copy(
        play.roster / "commitments/white/private.tle", play.roster / "commitments/red"
    )
    play.forge("red", lambda each: each.update(lock=sha256(play.home / lock)))
    assert list(play.reveal().forfeited) == ["red"]
    page = play.page()
    assert (page.exit_code, "lists red" in page.doubts[0]) == (3, True)


def responses(path, *people):
    rows = [
        {"Timestamp": f"2099-01-{day}", "Email": address, "Name": name}
        | dict.fromkeys(("q0", "q1", "q2"), p)
        for day, address, name, p in people
    ]
    return write_table(path, rows)


def test_of_a_form_the_last_timely_row_counts_and_no_address_is_published(play, tmp_path):
    export = responses(
        tmp_path / "responses.csv",
        ("12 10:00", "ann@example.org", "Alex", 0.2),
        ("11 10:00", "ANN@example.org", "Alex", 0.1),
        ("14 10:00", "ann@example.org", "Alex", 1),
        ("12 10:00", "bob@example.org", "Alex", 0.4),
        ("12 10:00", "cy@example.org", "", 0.6),
        ("12 10:00", "", "dee@example.org", 0.8),
        ("12 10:00", "eve@example.org", "Eve", "eve@example.org"),
    )
    report = play.close(export, inbox=None)
    assert sum("has replaced it" in each for each in report.refused.values()) == 1
    assert len(report.refused) == 3
    play.reveal()
    page = play.page()
    scores = {each.name: round(each.scores["brier"].value, 9) for each in page.boards[0].standings}
    assert sorted((name[:12] if "(" in name else name[:5], score) for name, score in scores.items()) == [
        ("alex (sender", 0.36), ("alex (sender", 0.64), ("anon-", 0.04), ("anon-", 0.16)
    ]  # fmt: skip
    published = [
        data
        for top in ("roster", "out", "resolved", "page")
        for data in tree(tmp_path / top).values()
    ]
    assert not [data for data in published if b"example.org" in data]


def test_an_address_cannot_be_guessed_from_its_hash_and_keeps_it_from_round_to_round(
    setting, tmp_path
):
    def sender(home, organiser):
        other = type(setting).__new__(type(setting))
        other.__dict__.update(vars(setting), organiser=setting.key(organiser))
        play = Plain(tmp_path / home, other)
        play.close(responses(tmp_path / "form.csv", ("12 10:00", "ann@example.org", "", 0.2)))
        return json.loads((play.roster / "roster.json").read_bytes())["entries"][0]["plain"][
            "sender"
        ]

    assert sender("a", "organiser") == sender("b", "organiser") != sender("c", "stranger")


def test_an_export_that_the_organiser_names_and_that_is_unusable_stops_the_close(play, tmp_path):
    play.drop("red.csv")
    export = write_table(
        tmp_path / "form.csv", [{"Timestamp": "2099-01-12", "Name": "Al", "q0": 0.5}]
    )
    with pytest.raises(foreseal.InputError, match="no column for q1, q2"):
        play.close(export)
    shutil.move(export, play.inbox / "entries/r")  # an entrant's could not
    assert play.close().teams == ("red",)


def test_a_roster_follows_from_an_inbox_with_an_export(play):
    people = ("12 10:00", "ann@example.org", "Al", 0.2), ("12 10:00", "bob@example.org", "", 0.4)
    responses(play.inbox / "entries/r/form.csv", *people)
    assert len(play.close().teams) == 2
    assert play.check_roster().verdict == "ok"


@pytest.mark.parametrize(("time", "is_late"), [("14 04:00:00", False), ("15 23:00:00", True)])
def test_a_roster_after_the_close_counts_as_late_until_an_outcome_may_be_known(play, time, is_late):
    table = play.drop("red.csv")
    with play.setting.tsa.at(f"2099-01-{time}"):
        assert play.close().late == is_late
    assert play.check_roster().late == is_late
    assert any("is late" in each for each in play.check_own(table).warnings) == is_late
    play.reveal()
    assert play.page().entries[0].timing == "prospective"
    assert ("is late" in words(play.home / "page")) == is_late


def test_no_roster_counts_once_an_outcome_may_be_known(play):
    table = play.drop("red.csv")
    refusal = pytest.raises(foreseal.CheckError, match="when an outcome may be known")
    with play.setting.tsa.at("2099-01-16 00:00:01"), refusal:
        play.close()
    play.close()
    with play.setting.tsa.at("2099-01-16 00:00:01"):
        restamp(play.roster / "roster.json", play.setting.tsa)
    assert play.check_own(table).timing == "unproven"
    assert play.check_roster().verdict == "failed"


def test_answers_from_before_known_from_belie_a_late_roster(play):
    play.drop("red.csv")
    with play.setting.tsa.at("2099-01-14 12:00:00"):
        play.close()
    play.page()
    with play.setting.tsa.at("2099-01-15 00:00:00"):
        foreseal.stamp(play.resolved, **play.setting.tsa.use)
    report = foreseal.verify(play.resolved, **play.trust)
    assert (report.verdict, "up to 2099-01-16" in str(report.findings[0])) == ("failed", True)
