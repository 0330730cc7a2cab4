"""`amend` on releases of papers, and what `verify`, `diff` and `resolve` make of the result."""

import json
import shutil
from importlib import import_module

import pytest
from helpers.amendments import (
    SECRET,
    amend,
    ids_in,
    mended_recipe,
    plum_counts_as_fig,
    record_path,
    resolve_further,
)
from helpers.releases import (
    ROOT,
    edit_json,
    edit_rows,
    faults,
    make_release,
    paper,
    read_rows,
    renew,
    replace_in,
    reseal,
    some_papers,
    tree,
    unfold,
    write_recipe,
    write_rows,
)

import foreseal

ANSWERS = "references/answers.jsonl"
TAKEN_DOWN = paper("2403.09999", "2024-03-20", SECRET.strip())
TREND = "fruit/forecast/comparison/2024H1"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("first"), [*some_papers(), TAKEN_DOWN])


@pytest.fixture(scope="module")
def mended(first):
    recipe = mended_recipe(first, first.parent, plum_counts_as_fig)
    return amend(first, first.parent / "mended", recipe=recipe)


@pytest.fixture(scope="module")
def withdrawn(first):
    return amend(first, first.parent / "withdrawn", withdraw=["arXiv:2403.09999v2"])


def data_files(release):
    return json.loads((release / "dataset.json").read_text())["files"]


def test_a_mended_term_gives_the_data_of_a_direct_build_and_verifies_alone(first, mended, tmp_path):
    foreseal.build(mended / "recipe.json", tmp_path / "direct", sources=[first])
    assert data_files(mended) == data_files(tmp_path / "direct")
    assert foreseal.verify(mended).verdict == "ok"
    record = json.loads(record_path(mended).read_text())
    key = ["attention", "codebooks", "fruit", "directions", "fig", "terms"]
    assert record["rules"] == [{"key": key, "old": ["fig"], "new": ["fig", "plum"]}]
    assert record["answers"]["changed"]


def test_the_record_holds_every_membership_row_that_was_replaced(first, mended):
    rows = {row["id"]: row["directions"] for row in read_rows(mended / "memberships/fruit.jsonl")}
    rows |= {
        each["id"]: each["old"] for each in json.loads(record_path(mended).read_text())["papers"]
    }
    assert rows == {r["id"]: r["directions"] for r in read_rows(first / "memberships/fruit.jsonl")}


def test_a_withdrawn_papers_text_is_in_no_file_and_never_returns(withdrawn, tmp_path):
    later = resolve_further(withdrawn, tmp_path / "later", TAKEN_DOWN | {"date": "2025-01-20"})
    assert not any(
        b"peculiar" in data for each in (withdrawn, later) for data in tree(each).values()
    )


def test_a_withdrawal_verifies_alone_and_only_by_the_true_hash(first, withdrawn, cli, tmp_path):
    assert cli("verify", withdrawn).code == 0
    assert cli("verify", withdrawn, "--parent", first).code == 0
    forged = shutil.copytree(withdrawn, tmp_path / "forged")
    kept = record_path(forged).with_name("withdrawn.jsonl")
    edit_rows(kept, lambda rows: rows[0].update(sha256="0" * 64))
    renew(forged)
    assert faults(foreseal.verify(forged)) == {("lineage", "corpora/fruit.jsonl")}


def test_a_false_digest_of_rows_cannot_prepare_a_later_swap(first, tmp_path):
    forged = shutil.copytree(first, tmp_path / "forged")
    edit_json(
        forged / "dataset.json",
        lambda each: each["row_digests"].update({"corpora/fruit.jsonl": "0" * 64}),
    )
    reseal(forged)
    assert faults(foreseal.verify(forged)) == {("schema", "dataset.json")}


def test_a_withdrawal_from_an_older_format_needs_that_version_and_no_signers_word(keys, tmp_path):
    old = ROOT / "tests/frozen/amended-format-2/first"
    gone = amend(old, tmp_path / "gone", withdraw=[min(ids_in(old))])
    foreseal.sign(gone, key=keys / "ed25519")
    assert foreseal.verify(gone, signers=keys / "signers").verdict == "incomplete"
    assert foreseal.verify(gone, parents=[old])
    with pytest.warns(UserWarning, match="not checked: That no other paper"):
        foreseal.resolve(gone, tmp_path / "later", version="3")


def test_a_stranger_is_no_parent(withdrawn, pristine):
    assert faults(foreseal.verify(withdrawn, parents=[pristine])) == {("lineage", "dataset.json")}


def test_a_paper_changed_under_cover_of_a_withdrawal_fails(first, withdrawn, tmp_path):
    forged = shutil.copytree(withdrawn, tmp_path / "forged")
    edit_rows(
        forged / "corpora/fruit.jsonl",
        lambda rows: next(row for row in rows if row["abstract"] == "fruit").update(title="New"),
    )
    renew(forged)
    for parents in ([], [first]):
        assert faults(foreseal.verify(forged, parents=parents)) == {
            ("lineage", "corpora/fruit.jsonl")
        }


def test_a_second_copy_of_the_text_stops_a_withdrawal(tmp_path):
    release = make_release(tmp_path, [*some_papers(), TAKEN_DOWN, TAKEN_DOWN | {"id": "twin"}])
    with pytest.raises(foreseal.InputError, match="would still hold the text of 2403"):
        amend(release, tmp_path / "next", withdraw=["2403.09999"])
    assert not (tmp_path / "next").exists()


UNDECLARED = {
    "answer": lambda record: record["answers"]["changed"].pop(),
    "rule": lambda record: record["rules"].clear(),
    "the old value of a rule": lambda record: record["rules"][0].update(old=["plum", "fig"]),
    "membership": lambda record: record["papers"].pop(),
    "the old value of a membership": lambda record: record["papers"][0].update(old=["apple"]),
    "the new value of a membership": lambda record: record["papers"][0].update(new=["apple"]),
    "a change that was not made": lambda record: record["questions"]["removed"].append("x"),
    "a paper that was never there": lambda record: record["withdrawn"].append("2501.00001"),
    "a question that is not void": lambda record: record["voided_questions"].append("x"),
    "another parent": lambda record: record.update(parent="sha256:" + "0" * 64),
}


@pytest.mark.parametrize("change", UNDECLARED)
def test_a_record_that_is_not_exact_fails(change, mended, tmp_path):
    forged = shutil.copytree(mended, tmp_path / "forged")
    edit_json(record_path(forged), UNDECLARED[change])
    renew(forged)
    assert {each.code for each in foreseal.verify(forged).findings} == {"lineage"}


def test_a_paper_dropped_without_a_withdrawal_fails_even_if_it_is_declared(
    first, withdrawn, tmp_path
):
    forged = shutil.copytree(withdrawn, tmp_path / "forged")
    edit_json(record_path(unfold(forged)), lambda record: record["withdrawn"].clear())
    record_path(forged).with_name("withdrawn.jsonl").unlink()
    renew(forged)
    assert faults(foreseal.verify(forged)) == {("lineage", "corpora/fruit.jsonl")}
    row = next(r for r in read_rows(first / "corpora/fruit.jsonl") if r["id"] == TAKEN_DOWN["id"])
    write_rows(forged / "retired.jsonl", [row])
    renew(forged)
    assert faults(foreseal.verify(forged)) == {("lineage", "retired.jsonl")}


@pytest.mark.parametrize("generations", [0, 1])
@pytest.mark.parametrize(
    "spoil", [lambda path: path.unlink(), lambda path: replace_in(path, "A mistake", "Routine")]
)
def test_dropping_or_rewording_the_record_later_fails(generations, spoil, mended, tmp_path):
    forged = resolve_further(mended, tmp_path / "later")
    if generations:
        forged = resolve_further(
            forged, tmp_path / "latest", until="2026-02-01", version="4", allow_gaps=True
        )
    assert foreseal.verify(forged).verdict == "ok"
    spoil(forged / record_path(mended).relative_to(mended))
    renew(forged)
    assert {each.code for each in foreseal.verify(forged).findings} == {"lineage"}


def test_a_voided_question_counts_for_nobody_in_every_later_release(first, tmp_path):
    voided = amend(first, tmp_path / "voided", void=[TREND])
    later = resolve_further(voided, tmp_path / "later")
    foreseal.run(first, "uniform", tmp_path / "uniform.jsonl")
    counts = [
        foreseal.score(each, tmp_path / "uniform.jsonl").results["forecast/comparison"].scored
        for each in (first, voided, later)
    ]
    assert counts == [4, 3, 3]
    assert foreseal.verify(later).verdict == "ok"


def test_other_terms_for_a_field_need_sources_and_lose_no_proof(first, tmp_path):
    recipe = mended_recipe(
        first, tmp_path, lambda r: r["attention"]["codebooks"][0].update(terms=["fig", "nothing"])
    )
    with pytest.raises(foreseal.InputError, match="--source"):
        amend(first, tmp_path / "next", recipe=recipe)
    moved = amend(
        first, tmp_path / "next", recipe=recipe, sources=[first.parent / "inputs/papers.jsonl"]
    )
    assert ids_in(moved) - ids_in(first)
    retired = read_rows(moved / "retired.jsonl")[0]["id"]
    assert (
        foreseal.verify(
            resolve_further(moved, tmp_path / "later", paper("fig", "2025-01-02", "fig"))
        ).verdict
        == "ok"
    )
    gone = amend(moved, tmp_path / "gone", version="3", withdraw=[retired])
    assert retired not in (gone / "retired.jsonl").read_text()
    assert foreseal.verify(gone).verdict == "ok"
    assert foreseal.verify(gone, parents=[moved]).verdict == "ok"


def test_imported_labels_are_kept_or_replaced(tmp_path):
    papers = [paper(name, "2024-02-01", "fruit") for name in "abc"]

    def labels(direction):
        rows = [{"id": each["id"], "field": "fruit", "directions": [direction]} for each in papers]
        return write_rows(tmp_path / f"{direction}.jsonl", rows)

    foreseal.build(write_recipe(tmp_path, papers), tmp_path / "first", memberships=labels("fig"))
    kept = amend(tmp_path / "first", tmp_path / "kept", withdraw=["a"])
    replaced = amend(tmp_path / "first", tmp_path / "replaced", memberships=labels("pear"))
    assert [r["directions"] for r in read_rows(kept / "memberships/fruit.jsonl")] == [["fig"]] * 2
    assert [r["directions"] for r in read_rows(replaced / "memberships/fruit.jsonl")] == [
        ["pear"]
    ] * 3
    assert foreseal.verify(replaced).verdict == "ok"


def test_diff_shows_the_amendment_and_an_auditor_counts_no_omission(
    first, withdrawn, cli, tmp_path
):
    assert "version 2 (1 paper withdrawn" in cli("diff", first, withdrawn).out
    foreseal.build(withdrawn / "recipe.json", tmp_path / "mine", sources=[first])
    report = foreseal.diff(withdrawn, tmp_path / "mine")
    assert (report.withdrawn, report.omitted) == (("2403.09999",), ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing would change"),
        ({"withdraw": ["2403.00042"]}, "holds no paper 2403.00042"),
        ({"withdraw": ["2403.1"]}, "cut as a number"),
        ({"void": [TREND[:-1]]}, "did you mean"),
        ({"void": [TREND], "version": "1"}, "has a version '1' already"),
        ({"void": [TREND], "reason": " "}, "--reason takes"),
        ({"answers": ["x.csv"]}, "--answers does not apply"),
    ],
)
def test_bad_requests_are_refused_and_leave_nothing(options, message, first, tmp_path):
    with pytest.raises(foreseal.InputError, match=message):
        amend(first, tmp_path / "next", **options)
    assert not tree(tmp_path)


def test_a_release_that_does_not_verify_is_not_amended(release, tmp_path):
    edit_rows(release / ANSWERS, lambda rows: rows[0].update(decisive=not rows[0]["decisive"]))
    renew(release)
    with pytest.raises(foreseal.CheckError, match="decisive"):
        amend(release, tmp_path / "next", void=[TREND])


def test_a_release_of_the_last_version_is_amended_and_its_receipt_stays_prospective(cli, tmp_path):
    old = ROOT / "tests/frozen/format-1"
    id = read_rows(old / "release/memberships/fruit.jsonl")[-1]["id"]
    trust = "--trust", old / "root.pem"
    made = cli(
        "amend",
        old / "release",
        "--version",
        "3",
        "--reason",
        "Asked to",
        "--withdraw",
        id,
        "-o",
        tmp_path / "next",
        *trust,
    )
    assert "earlier commits and tags on the Hub still hold" in made.out
    assert cli("verify", tmp_path / "next", "--parent", old / "release", *trust).code == 0
    now = cli("score", tmp_path / "next", old / "receipt", *trust, "--json").json
    then = cli("score", old / "release", old / "receipt", *trust, "--json").json
    assert (now["timing"], now["results"]) == ("prospective", then["results"])
    assert now["amended"]["results"].keys() == then["results"].keys()


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        (ANSWERS, lambda rows: rows[0].update(decisive=not rows[0]["decisive"])),
        ("memberships/fruit.jsonl", lambda rows: rows[0].update(directions=["fig", "pear"])),
    ],
)
def test_an_amendment_does_not_launder_the_forged_answers_that_a_round_ranks_under(
    name, spoil, release, monkeypatch, tmp_path
):
    edit_rows(release / name, spoil)
    renew(release)
    monkeypatch.setattr(
        import_module("foreseal.workflows.amend"), "require_verified", lambda *_, **__: None
    )
    laundered = amend(release, tmp_path / "next")
    home = record_path(laundered).parent.relative_to(laundered).as_posix()
    assert faults(foreseal.verify(laundered)) == {("lineage", home)}


def test_publish_and_download_accept_a_withdrawal_and_tell_of_it(
    first, withdrawn, hub, cli, tmp_path
):
    assert cli("publish", first, "lab/bench", "--tag", "v1").code == 0
    published = cli("publish", withdrawn, "lab/bench", "--tag", "v2")
    assert published.code == 0
    new, old = (
        cli("download", "lab/bench", "--revision", tag, "-o", tmp_path / tag)
        for tag in ("v2", "v1")
    )
    assert (new.code, "INCOMPLETE" in new.out, "amends it" in new.out) == (0, False, False)
    assert (old.code, "amends it in version 2 (1 paper withdrawn" in old.out) == (0, True)


def test_publish_warns_of_a_version_that_is_there_with_another_digest(first, mended, pristine, hub):
    for tag, release in (("a", first), ("b", mended)):
        assert foreseal.publish(release, "lab/bench", tag=tag).warnings == ()
    (warning,) = foreseal.publish(
        pristine, "lab/bench", tag="c", dry_run=True, replace=True
    ).warnings
    assert warning.startswith("hf://datasets/lab/bench@a has this name and version too")
