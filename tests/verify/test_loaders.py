"""A release that verifies must give loaders the very data that was verified."""

import shutil

import pytest
from helpers.releases import ROOT, edit_json, faults, replace_in, reseal

import foreseal

FROZEN = ROOT / "tests/frozen/format-1"
ROSTER = "rosters/2099H1"


@pytest.fixture
def old_release(tmp_path):
    return shutil.copytree(FROZEN / "release", tmp_path / "old", ignore=lambda *_: ["attestations"])


@pytest.fixture(params=["release", "old_release"])
def any_release(request):
    return request.getfixturevalue(request.param)


def put(release, name, data=b'{"id":"forged"}\n'):
    (release / name).parent.mkdir(parents=True, exist_ok=True)
    (release / name).write_bytes(data)


CARD_EDITS = {
    "another file": ('"references/answers.jsonl"', '".cache/huggingface/answers.jsonl"'),
    "another licence": ('"cc0-1.0"', '"mit"'),
    "another type": ('"dtype": "bool"', '"dtype": "string"'),
    "a second list of configs": ("\n---\n", "\nconfigs: []\n---\n"),
    "a header that goes on": ("\n---\n", "\n---x: 1\nconfigs: []\n---\n"),
    "a header before it": ("---\n", "---\nconfigs: []\n---\n---\n"),
}


@pytest.mark.parametrize("edit", CARD_EDITS)
def test_a_card_that_redirects_a_loader_fails(edit, any_release):
    replace_in(any_release / "README.md", *CARD_EDITS[edit])
    reseal(any_release)
    assert faults(foreseal.verify(any_release)) == {("schema", "README.md")}


def test_the_prose_of_a_card_is_the_maintainers_own(any_release):
    replace_in(any_release / "README.md", "## Files", "## Thanks\n\nTo all.\n\n## Files")
    reseal(any_release)
    assert foreseal.verify(any_release).verdict == "ok"


CROISSANT_EDITS = {
    "pattern": lambda c: c["distribution"][-2].update(includes="rosters/*.jsonl"),
    "source": lambda c: c["recordSet"][1]["field"][0]["source"].update(fileObject={"@id": "x"}),
    "file without a hash": lambda c: c["distribution"].append({"@id": "x", "contentUrl": "x"}),
    "inline rows": lambda c: c["recordSet"][1].update(data=[{"answers/id": "forged"}]),
    "context": lambda c: c["@context"].update(includes="cr:excludes"),
    "licence": lambda c: c.update(license="mit"),
}


@pytest.mark.parametrize("edit", CROISSANT_EDITS)
def test_a_redirected_croissant_fails(edit, any_release):
    edit_json(any_release / "croissant.json", CROISSANT_EDITS[edit])
    reseal(any_release)
    assert faults(foreseal.verify(any_release)) == {("schema", "croissant.json")}


@pytest.mark.parametrize(
    "name", [".huggingface.yaml", "dataset_infos.json", "state.json", "readme.md"]
)
def test_a_listed_file_that_outranks_the_card_fails(name, release):
    put(release, name)
    reseal(release)
    assert faults(foreseal.verify(release)) == {("unexpected", name)}


@pytest.mark.parametrize("name", ["corpora/._more.jsonl", "memberships/__MACOSX/more.jsonl"])
def test_overlooked_clutter_that_a_glob_would_load_fails(name, release):
    put(release, name)
    assert faults(foreseal.verify(release)) == {("unexpected", name)}


@pytest.mark.parametrize("trust", [[], [FROZEN / "root.pem"]])
@pytest.mark.parametrize(
    "name",
    ["answers.jsonl", "stamps/rows.tsr", "stamps/rows.pem", "commitments/other/commitment.json"],
)
def test_an_extra_file_in_a_roster_fails(name, trust, old_release):
    put(old_release, f"{ROSTER}/{name}")
    reseal(old_release)
    report = foreseal.verify(old_release, trust=trust)
    assert faults(report) == {("lineage", f"{ROSTER}/{name}")}
