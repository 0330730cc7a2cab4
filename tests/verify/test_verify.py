import json
import shutil

import pytest
from helpers.releases import edit_json, edit_rows, faults, renew, replace_in, reseal, sha256, tree

import foreseal
from foreseal.protocols.papers.checks import slicing as slices

ANSWERS, FRUIT, LABELS = (
    "references/answers.jsonl",
    "corpora/fruit.jsonl",
    "memberships/fruit.jsonl",
)


@pytest.fixture(params=["one slice", "many slices"])
def sliced(request, monkeypatch):
    if request.param == "many slices":
        monkeypatch.setattr(slices, "SLICE_BYTES", 2000)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_a_sound_release_passes_and_says_what_was_not_checked(pristine, cli, sliced):
    result = cli("verify", pristine, "--json")
    report = result.json
    assert (result.code, report["verdict"], report["kind"], report["findings"]) == (
        0,
        "ok",
        "release",
        [],
    )
    assert report["digest"] == "sha256:" + sha256(pristine / "SHA256SUMS")
    assert {"name": "derivation", "status": "ok"} in report["checks"]
    assert any("Who made it" in gap for gap in report["not_checked"])


@pytest.mark.parametrize(
    ("spoil", "code", "path"),
    [
        (flip_a_byte, "mismatch", FRUIT),
        (flip_a_byte, "mismatch", "dataset.json"),
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "mismatch", ANSWERS),
        (lambda path: path.unlink(), "missing", LABELS),
        (lambda path: path.unlink(), "missing", "SHA256SUMS"),
        (lambda path: path.write_text("x"), "unexpected", "corpora/extra.jsonl"),
        (lambda path: path.write_text("x"), "unexpected", ".hidden"),
    ],
)
@pytest.mark.parametrize("quick", [True, False])
def test_step_1_names_the_file_and_nothing_else(spoil, code, path, quick, release):
    spoil(release / path)
    report = foreseal.verify(release, quick=quick)
    assert (report.verdict, bool(report), faults(report)) == ("failed", False, {(code, path)})


def test_an_empty_folder_fails(cli, tmp_path):
    result = cli("verify", tmp_path, "--json")
    assert (result.code, result.json["findings"][0]["code"]) == (1, "missing")
    assert cli("verify", tmp_path / "nowhere").code == 2


def test_step_2_compares_the_digest(pristine, cli):
    assert cli("verify", pristine, "--digest", sha256(pristine / "SHA256SUMS").upper()).code == 0
    assert faults(foreseal.verify(pristine, digest="sha256:" + "0" * 64)) == {
        ("digest", "SHA256SUMS")
    }
    assert cli("verify", pristine, "--digest", "").code == 2


def reverse_an_answer(rows):
    next(row for row in rows if row["accepted"] == ["gain"])["accepted"] = ["loss"]


def in_both_fields(rows):
    return next(row for row in rows if "tools" in row["abstract"] and row["date"] < "2023")


FORGERIES = {
    "answer": (ANSWERS, reverse_an_answer),
    "decisive": (ANSWERS, lambda rows: rows[0].update(decisive=not rows[0]["decisive"])),
    "dropped answer": (ANSWERS, lambda rows: rows.pop()),
    # The first rows are from 2022H2, which no question asks about.
    "membership": (LABELS, lambda rows: rows[0].update(directions=["apple", "fig", "pear"])),
    "dropped membership": (LABELS, lambda rows: rows.pop(0)),
    "membership of no paper": (LABELS, lambda rows: rows.insert(0, rows[0] | {"id": "0"})),
    "cutoff": ("questions.jsonl", lambda rows: rows[0].update(cutoff="2024-02-01")),
    "candidate order": ("questions.jsonl", lambda rows: rows[0]["directions"].reverse()),
    "scope": ("scopes.json", lambda scopes: scopes["extended"].pop()),
    "added scope": ("scopes.json", lambda scopes: scopes.update(easy=scopes["core"][:1])),
    "selected direction": ("codebooks/fruit.json", lambda book: book["selected"].pop()),
    "direction scope": (
        "codebooks/fruit.json",
        lambda book: book["directions"][0].update(scope="x"),
    ),
    "paper dropped from one field": (FRUIT, lambda rows: rows.remove(in_both_fields(rows))),
    "paper altered in one field": (FRUIT, lambda rows: in_both_fields(rows).update(title="New")),
    "paper of no field": (
        FRUIT,
        lambda rows: rows.insert(0, rows[0] | {"id": "0", "abstract": "x"}),
    ),
    "paper after until": (
        FRUIT,
        lambda rows: rows.append(rows[0] | {"id": "z", "date": "2025-01-01", "abstract": "fruit"}),
    ),
    "id under two dates": (
        FRUIT,
        lambda rows: rows.append(rows[0] | {"date": "2024-12-31", "abstract": "fruit"}),
    ),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_step_4_catches_an_edit_with_every_checksum_renewed(forgery, release, sliced):
    path, change = FORGERIES[forgery]
    (edit_rows if path.endswith("l") else edit_json)(release / path, change)
    renew(release)
    assert foreseal.verify(release, quick=True).verdict == "ok"
    report = foreseal.verify(release, workers=1)
    assert ("derivation", path) in faults(report)
    assert {finding.code for finding in report.findings} == {"derivation"}


def test_renewing_checksums_alone_is_no_fault(release):
    renew(release)
    assert foreseal.verify(release).verdict == "ok"


@pytest.mark.parametrize(
    "path", ["recipe.json", "dataset.json", ANSWERS, LABELS, "codebooks/tools.json"]
)
def test_a_deleted_file_fails_with_every_checksum_renewed(path, release):
    (release / path).unlink()
    renew(release)
    report = foreseal.verify(release)
    assert (report.kind, faults(report)) == ("release", {("missing", path)})


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (ANSWERS, '"decisive":false', '"decisive":true,"decisive":false'),
        (ANSWERS, '"decisive":false', '"decisive":0'),
        (FRUIT, '"title"', '"note":1,"title"'),
        (FRUIT, '"title":"A study"', '"title":"A  study"'),
        (FRUIT, "\n", "\n\n"),
        (LABELS, '"directions":[', '"directions":["zebra",'),
        ("scopes.json", "{", '{"core": [],'),
        ("recipe.json", '"2024H1"', '"2020H1"'),
        ("dataset.json", '"name": "test"', '"name": "other"'),
        ("dataset.json", '"tool": "foreseal"', '"tool": "other"'),
    ],
)
def test_step_3_refuses_what_breaks_the_format(path, old, new, release, sliced):
    replace_in(release / path, old, new)
    renew(release)
    assert ("schema", path) in faults(foreseal.verify(release, workers=1))


@pytest.mark.parametrize("path", [FRUIT, LABELS, "questions.jsonl", ANSWERS])
@pytest.mark.parametrize("change", [list.reverse, lambda rows: rows.insert(9, rows[9])])
def test_step_3_refuses_disorder_and_repeats(path, change, release, sliced):
    edit_rows(release / path, change)
    renew(release)
    assert ("schema", path) in faults(foreseal.verify(release, workers=1))


def test_step_3_gives_the_line_whatever_the_slices_and_workers(release, sliced):
    edit_rows(release / FRUIT, lambda rows: rows[70].pop("title"))
    renew(release)
    one, two = (foreseal.verify(release, workers=workers) for workers in (1, 2))
    assert one == two
    assert one.findings[0].message == "line 71: Object missing required field `title`"


def test_step_3_refuses_manifests_that_disagree(release):
    edit_json(release / "corpus_manifest.json", lambda m: m["corpora"][0].update(records=1))
    shutil.copy(release / FRUIT, release / "corpora/stray.jsonl")
    reseal(release)
    assert faults(foreseal.verify(release)) == {
        ("schema", "corpus_manifest.json"),
        ("schema", "dataset.json"),
        ("schema", "croissant.json"),
        ("unexpected", "corpora/stray.jsonl"),
    }


def test_partial_skips_absent_files_and_still_checks_the_rest(release, cli):
    edit_rows(release / ANSWERS, reverse_an_answer)
    honest = shutil.copytree(release, release.with_name("honest"))
    renew(release)
    shutil.rmtree(release / "corpora")
    assert faults(foreseal.verify(release, partial=True)) == {("derivation", ANSWERS)}
    (honest / ANSWERS).unlink()
    result = cli("verify", honest, "--partial", "--json")
    assert (result.code, result.json["verdict"], result.json["skipped"]) == (
        3,
        "incomplete",
        [ANSWERS],
    )


def test_no_absent_file_gives_a_false_finding_or_a_full_verdict(release):
    for name, data in tree(release).items():
        if name != "SHA256SUMS":
            (release / name).unlink()
            report = foreseal.verify(release, partial=True)
            assert (report.verdict, report.skipped) == ("incomplete", (name,))
            (release / name).write_bytes(data)


@pytest.mark.parametrize("newer", [{"format": 4, "novelty": 1}, {"protocol_version": 2}])
def test_a_newer_format_asks_for_an_upgrade(newer, release, cli, tmp_path):
    edit_json(release / "dataset.json", lambda dataset: dataset.update(newer))
    reseal(release)
    for result in (
        cli("verify", release),
        cli("run", release, "--forecaster", "uniform", "-o", tmp_path / "s"),
    ):
        assert result.code == 3
        assert "upgrade foreseal" in " ".join((result.out + result.err).split())


def test_any_other_sealed_folder_gets_checksums_only(cli, tmp_path):
    (tmp_path / "dataset.json").write_text(json.dumps({"name": "theirs", "format": 7}))
    assert cli("seal", tmp_path).code == 0
    result = cli("verify", tmp_path)
    assert (result.code, result.out.split("\n")[0]) == (
        0,
        "OK: folder, checksums only; maker not identified",
    )


def test_a_file_name_cannot_drive_the_terminal(release, cli):
    (release / "\x1b[2J\nOK").write_text("x")
    assert "\\x1b[2J\\nOK" in cli("verify", release).out
