"""The quick check of a slice, held to the plain one that reads row by row."""

import shutil
from datetime import date
from random import Random
from types import SimpleNamespace

import pytest
from helpers.releases import renew
from hypothesis import given
from hypothesis import strategies as st

import foreseal
from foreseal.protocols.papers.checks import scan, sound_slices
from foreseal.protocols.papers.checks import slicing as slices
from foreseal.protocols.papers.checks.normal_form import are_normal, is_normal
from foreseal.protocols.papers.checks.rows import FIRST, LAST
from foreseal.protocols.papers.checks.slicing import CorpusSlice
from foreseal.protocols.papers.rules.paper import Membership, Paper
from foreseal.protocols.papers.rules.recipe import Codebook, Corpus, Direction
from foreseal.protocols.papers.rules.terms import TermRules
from foreseal.support import canonical, limits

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


@pytest.mark.parametrize(
    ("slice_bytes", "seeds"),
    [
        (4_000, 10),
        pytest.param(4_000, 40, marks=pytest.mark.slow),
        pytest.param(1 << 25, 40, marks=pytest.mark.slow),
    ],
)
def test_the_findings_are_those_of_reading_row_by_row(
    slice_bytes, seeds, pristine, tmp_path, monkeypatch
):
    monkeypatch.setattr(slices, "SLICE_BYTES", slice_bytes)
    failures = 0
    for seed in range(seeds):
        release = shutil.copytree(pristine, tmp_path / str(seed))
        spoil(release, Random(seed + slice_bytes))
        renew(release)
        quick = foreseal.verify(release, workers=1)
        with monkeypatch.context() as plainly:
            plainly.setattr(scan, "sound_slice", lambda *_: None)
            assert quick == foreseal.verify(release, workers=1)
        failures += not quick
    assert failures > seeds * 0.625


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


# Which small slices the quick check takes for sound, and what it counts in them.

DIRECTIONS = Direction("x", "X", "", ("xylem",)), Direction("y", "Y", "", ("yeast",))
BOOKS = [Codebook(id=id, name=id, terms=(id,), directions=DIRECTIONS) for id in ("oak", "elm")]
RULES = TermRules(BOOKS)


def paper(id, day, text):
    return Paper(id, date(2025, 1, day), "A study of some length", text, (), None)


PAPERS = paper("z", 2, "oak xylem"), paper("a", 3, "oak elm"), paper("b", 3, "elm xylem")


def files_of(papers):
    files = {}
    for field in ("oak", "elm"):
        held = [each for each in papers if field in each.text]
        rows = [Membership(each.id, each.date, ("x",)) for each in held if "xylem" in each.text]
        files[f"corpora/{field}.jsonl"] = canonical.rows(held)
        files[f"memberships/{field}.jsonl"] = canonical.rows(rows)
    return files


@pytest.fixture
def check(tmp_path):
    def check(files=None, low=FIRST, high=LAST, days=(2, 4), labels="derived"):
        files = files_of(PAPERS) if files is None else files
        paths = {name: tmp_path / name.replace("/", "-") for name in files}
        for name, data in files.items():
            paths[name].write_bytes(b"before\n" + data + b"after\n")
        corpus = Corpus(*(date(2025, 1, each) for each in days))
        recipe = SimpleNamespace(
            fields=["oak", "elm"], labels=labels, corpus=corpus, has_directions=True
        )
        piece = CorpusSlice(low, high, {name: (7, 7 + len(data)) for name, data in files.items()})
        return sound_slices.sound_slice(recipe, RULES, paths, piece)

    return check


@pytest.mark.unit
def test_a_sound_slice_gives_its_lines_and_each_papers_first_field(check):
    census, lines, holders = check()
    assert lines == {name: data.count(b"\n") for name, data in files_of(PAPERS).items()}
    assert (census.papers, holders) == (3, [("a", "elm"), ("b", "elm"), ("z", "oak")])
    assert check(files_of([]))[2] == []


@pytest.mark.unit
def test_a_slice_and_a_corpus_hold_their_start_and_not_their_end(check):
    first, last = (date(2025, 1, 2), "z"), (date(2025, 1, 3), "b")
    assert check(low=first, high=(last[0], "c"))
    assert not check(low=(first[0], "zz"))
    assert not check(high=last)
    assert not check(days=(3, 4))
    assert not check(days=(2, 3))


@pytest.mark.unit
@pytest.mark.parametrize(
    ("old", "new"),
    [(b"xylem", b"yeast"), (b"oak elm", b"oak  elm"), (b',"categories"', b', "categories"'), (b"null}", b"")],
    ids=["a wrong label", "not normal", "not canonical", "not JSON"],
)  # fmt: skip
def test_a_row_that_build_would_not_write_is_not_sound(old, new, check):
    assert not check({name: data.replace(old, new) for name, data in files_of(PAPERS).items()})


@pytest.mark.unit
def test_one_id_with_two_titles_is_not_sound(check):
    twin = Paper("a", date(2025, 1, 3), "Other", "elm", (), None)
    assert not check(files_of([paper("a", 3, "oak"), twin]))


@pytest.mark.unit
def test_imported_labels_and_absent_files_are_left_to_the_plain_check(check):
    assert not check(files_of([]), labels="asserted")
    assert not check(dict(list(files_of(PAPERS).items())[:3]))


@pytest.mark.unit
def test_a_slice_or_a_line_may_be_as_long_as_its_limit(check, monkeypatch):
    size, line = sum(map(len, files_of(PAPERS).values())), len(canonical.row(PAPERS[0]))
    for slack in (0, -1):
        with monkeypatch.context() as patch:
            patch.setattr(sound_slices, "SLICE_BYTES", (size + slack) / 4)
            assert bool(check()) == (slack == 0)
        with monkeypatch.context() as patch:
            patch.setattr(limits, "LINE_BYTES", line + slack)
            assert bool(check()) == (slack == 0)
