"""A forged release that poses as another kind of folder, and an honest one with a desktop's litter."""

import pytest
from helpers.releases import edit_rows, renew, reseal
from helpers.rounds import Round

import foreseal

ANSWERS = "references/answers.jsonl"
MANIFESTS = ("dataset.json", "recipe.json")
LITTER = [
    "._README.md",
    "corpora/._fruit.jsonl",
    "desktop.ini",
    "corpora/Desktop.ini",
    "__MACOSX/corpora/._tools.jsonl",
    "recipe.json:Zone.Identifier",
    "attestations/._a.sig",
]


def forge(release):
    edit_rows(release / ANSWERS, lambda rows: rows[0].update(decisive=not rows[0]["decisive"]))
    renew(release)


def litter(folder, names=LITTER):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"\0\5\x16\7\0\2\0\0Mac OS X")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.decode().encode("utf-16"),
        lambda data: data + b"x",
        lambda data: b"[]",
        lambda data: b"{}",
    ],
    ids=["mark", "utf-16", "tail", "array", "empty"],
)
def test_unreadable_manifests_do_not_turn_a_forged_release_into_a_folder(spoil, release):
    forge(release)
    for name in MANIFESTS:
        (release / name).write_bytes(spoil((release / name).read_bytes()))
    reseal(release)
    report = foreseal.verify(release)
    assert (report.verdict, report.kind) == ("failed", "release")


@pytest.mark.parametrize("quick", [[], ["--quick"]])
def test_a_release_whose_manifests_were_removed_fails(quick, release, cli):
    assert cli("verify", release, "--expect", "release", *quick).code == 0
    forge(release)
    for name in MANIFESTS:
        (release / name).unlink()
    reseal(release)
    assert cli("verify", release, *quick).code == 1
    assert cli("verify", release, "--expect", "release", *quick).code == 1


def test_what_macos_and_windows_add_is_overlooked(release):
    litter(release)
    assert foreseal.verify(release).verdict == "ok"


def test_what_macos_and_windows_add_does_not_spoil_a_receipt(open_release, tsa, tmp_path):
    round = Round(open_release, tmp_path, tsa)
    round.close()
    litter(round.receipt, ["private/._salt", "private/desktop.ini", "public/stamps/._a.tsr"])
    litter(round.roster, ["stamps/._a.tsr"])
    assert (round.judge().timing, round.judge().findings) == ("prospective", ())
