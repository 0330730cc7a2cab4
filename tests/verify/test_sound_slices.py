"""The quick check of a slice, held to the plain one that reads row by row."""

import shutil
from random import Random

import pytest
from helpers.releases import renew
from hypothesis import given
from hypothesis import strategies as st

import foreseal
from foreseal.protocols.papers.checks import scan
from foreseal.protocols.papers.checks import slicing as slices
from foreseal.protocols.papers.checks.normal_form import are_normal, is_normal

EDITS = [
    (b"A study", b"A  study"),
    (b"A study", b" A study"),
    (b"A study", b"A\\tstudy"),
    (b"A study", "A stude\u0301".encode()),
    (b"A study", b"Another study"),
    (b'"id":"', b'"id":"arXiv:'),
    (b'"id":', b' "id":'),
    (b'"date":"202', b'"date":"201'),
    (b'"date":"2024', b'"date":"2025'),
    (b'-01"', b'-28"'),
    (b"apple", b"pear"),
    (b"fruit", b"nothing"),
    (b"}\n", b"}"),
    (b"}\n", b"}\n\n"),
]


def spoil(release, random):
    """Change a paper in one of its files or in all, or move rows about."""
    files = sorted([*release.glob("corpora/*"), *release.glob("memberships/*")])
    lines = (path := random.choice(files)).read_bytes().splitlines(keepends=True)
    at, move = random.randrange(len(lines)), random.randrange(6)
    if move < 3:
        start, (old, new) = lines[at][:20], random.choice(EDITS)
        for each in files if move else [path]:
            rows = each.read_bytes().splitlines(keepends=True)
            each.write_bytes(
                b"".join(r.replace(old, new) if r.startswith(start) else r for r in rows)
            )
        return
    line = lines[at] if move == 3 else lines.pop(at)
    if move < 5:
        lines.insert(random.randrange(len(lines)), line)
    path.write_bytes(b"".join(lines))


@pytest.mark.parametrize("slice_bytes", [4_000, pytest.param(1 << 25, marks=pytest.mark.slow)])
def test_the_findings_are_those_of_reading_row_by_row(slice_bytes, pristine, tmp_path, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_BYTES", slice_bytes)
    failures = 0
    for seed in range(40):
        release = shutil.copytree(pristine, tmp_path / str(seed))
        spoil(release, Random(seed + slice_bytes))
        renew(release)
        quick = foreseal.verify(release, workers=1)
        with monkeypatch.context() as plainly:
            plainly.setattr(scan, "sound_slice", lambda *_: None)
            assert quick == foreseal.verify(release, workers=1)
        failures += not quick
    assert failures > 25


@pytest.mark.parametrize("slice_bytes", [4_000, slices.SLICE_BYTES])
def test_a_sound_release_is_never_read_row_by_row(
    slice_bytes, pristine, ideas_release, monkeypatch
):
    monkeypatch.setattr(slices, "SLICE_BYTES", slice_bytes)
    monkeypatch.delattr(scan._SliceCheck, "_row_by_row")
    assert foreseal.verify(pristine, workers=1)
    assert foreseal.verify(ideas_release, workers=1)


TEXT = st.text(alphabet="ae \t\x01\u00a0\u0301\u00e9", max_size=4)


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "2401.00001", "2401.00001v2"]), TEXT, TEXT), max_size=3
    )
)
def test_normal_form_by_the_block_is_that_of_each_paper(rows):
    papers = [foreseal.Paper(id, None, title, abstract, (), None) for id, title, abstract in rows]
    assert are_normal(papers) == all(map(is_normal, papers))
