"""Audits: what a statement lists, and whose word it is."""

import pytest
from helpers.locked import new_key, public_line
from helpers.questions import answers_to, make_questions_release, some_questions
from helpers.releases import (
    edit_json,
    make_open_release,
    make_release,
    paper,
    reseal,
    some_papers,
    write_rows,
)

import foreseal
from foreseal.release.reader import open_release
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.verify.audits import read_audit


def test_an_audit_lists_every_way_in_which_the_papers_differ(tmp_path, cli):
    true = some_papers()
    inside = [each for each in true if each["date"] >= "2024-07" and "fruit" in each["abstract"]]
    omitted = [each for each in inside if "plum" in each["abstract"]]
    moved, reworded, *_ = (each for each in inside if each not in omitted)
    shown = [each for each in true if each not in (*omitted, moved, reworded)]
    shown += [
        moved | {"date": "2024-06-30"},
        reworded | {"title": "Another"},
        paper("made-up", "2024-08-01", "fruit fig"),
    ]
    release, honest = make_release(tmp_path / "shown", shown), make_release(tmp_path / "true", true)

    result = cli(
        "audit",
        release,
        "--source",
        tmp_path / "true/inputs/papers.jsonl",
        "-o",
        tmp_path / "audit",
    )
    assert (result.code, f"Omitted from the release ({len(omitted)})" in result.out) == (1, True)
    assert foreseal.verify(tmp_path / "audit")
    audit = read_audit(tmp_path / "audit", open_release(release), None, load_trust(()))
    papers = audit.statement.papers
    assert (papers.omitted, papers.added) == (tuple(each["id"] for each in omitted), ("made-up",))
    assert ([each.id for each in papers.redated], papers.other_text) == (
        [moved["id"]],
        (reworded["id"],),
    )
    assert (
        open_release(release).answers | audit.differences
        == audit.answers
        == open_release(honest).answers
    )
    assert any(each.changes_outcome for each in audit.statement.answers)

    clean = foreseal.audit(
        honest, tmp_path / "clean", sources=[tmp_path / "true/inputs/papers.jsonl"]
    ).statement
    assert (clean.answers, clean.unchecked, clean.papers.omitted, clean.papers.added) == (
        (),
        0,
        (),
        (),
    )


def test_supplied_answers_are_audited_as_far_as_the_auditor_has_them(tmp_path):
    release, mine = make_questions_release(tmp_path), answers_to(some_questions())[:5]
    mine[0]["answer"] = "no"
    statement = foreseal.audit(
        release, tmp_path / "audit", answers=[write_rows(tmp_path / "mine.jsonl", mine)]
    ).statement
    assert (statement.papers, statement.checked, statement.unchecked) == (None, 5, 19)
    assert [(each.id, each.changes_outcome) for each in statement.answers] == [("b0", True)]


@pytest.fixture
def audited(tmp_path, keys):
    organiser, auditor = new_key(tmp_path, "organiser"), new_key(tmp_path, "auditor")
    release = make_open_release(tmp_path, f'organiser = "{public_line(organiser)}"')
    (tmp_path / "signers").write_text(
        f"lab {public_line(auditor)}\nfriend {public_line(organiser)}\n"
    )
    fewer = write_rows(tmp_path / "fewer.jsonl", some_papers(range(2097, 2100))[::2])
    foreseal.audit(release, tmp_path / "audit", sources=[fewer], key=auditor)
    return tmp_path


def read(folder, signers="signers"):
    return read_audit(
        folder / "audit",
        open_release(folder / "release"),
        signers and folder / signers,
        load_trust(()),
    )


def sign_again(folder, key, namespace="foreseal-audit"):
    signature, _ = make_signature(
        (folder / "audit/audit.json").read_bytes(), folder / key, namespace
    )
    (folder / "audit/audit.json.sig").write_bytes(signature)
    reseal(folder / "audit")


def test_only_a_listed_key_other_than_the_organisers_is_independent(audited):
    assert (read(audited).auditor.name, read(audited).auditor.is_independent) == ("lab", True)
    assert not read(audited, None).auditor.is_independent
    (audited / "narrow").write_text(
        f'lab namespaces="foreseal" {public_line(audited / "auditor")}\n'
    )
    assert not read(audited, "narrow").auditor.is_independent
    sign_again(audited, "organiser")
    assert read(audited).auditor.doubt == "the organiser signed it"
    sign_again(audited, "auditor", "foreseal")
    with pytest.raises(foreseal.CheckError, match="not made for the namespace 'foreseal-audit'"):
        read(audited)


def test_a_statement_that_was_changed_or_misquotes_the_release(audited, pristine):
    with pytest.raises(foreseal.CheckError, match="not this release or an ancestor"):
        read_audit(audited / "audit", open_release(pristine), None, load_trust(()))
    edit_json(
        audited / "audit/audit.json",
        lambda each: each["answers"][0].update(released=each["answers"][0]["audited"]),
    )
    reseal(audited / "audit")
    with pytest.raises(foreseal.CheckError, match="not a signature of these bytes"):
        read(audited)
    sign_again(audited, "auditor")
    with pytest.raises(foreseal.CheckError, match="misquotes"):
        read(audited)
