"""A release keeps what changed of its ancestors, and gives each of them back exactly."""

import shutil
import subprocess
import sys
from itertools import pairwise

import pytest
from helpers.questions import make_questions_release
from helpers.releases import edit_json, faults, renew, replace_in, reseal, tree, write_rows
from hypothesis import given
from hypothesis import strategies as st

import foreseal
from foreseal.release import layout
from foreseal.release.ancestors import oldest_first
from foreseal.release.reader import open_release
from foreseal.support.earlier_states import EarlierState, changed_keys
from foreseal.support.pieces import fit, joined, pieces_of, unused

LINES = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"},\n", b"\xc3\xa9\n"]), max_size=12)
STATES = st.lists(
    st.dictionaries(st.sampled_from("abcd"), st.integers(0, 2)), min_size=2, max_size=5
)


@given(LINES, LINES)
def test_pieces_give_back_the_older_lines(older, newer):
    pieces = pieces_of(older, newer)
    assert joined(pieces, newer, str.encode) == older
    assert fit(pieces, len(newer))
    copied = sum(end - start for start, end in (each for each in pieces if isinstance(each, tuple)))
    assert len(list(unused(pieces, len(newer)))) == len(newer) - copied


@pytest.mark.parametrize("runs", [[(0, 2), (1, 3)], [(0, 4)], [(2, 1)], [(-1, 1)]])
def test_runs_cannot_blow_a_file_up(runs):
    assert not fit(runs, 3)


@given(STATES)
def test_earlier_states_are_the_mappings_that_they_stand_for(states):
    views = [states[0]]
    for newer, older in pairwise(states):
        views.append(
            EarlierState(views[-1], {key: older.get(key) for key in changed_keys(newer, older)})
        )
    assert [(dict(each), len(each)) for each in views] == [(each, len(each)) for each in states]


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """Eight weekly releases, whose new ids fall between the old, and whose answers get revised."""
    home = tmp_path_factory.mktemp("season")

    def week(number, **keys):
        asked = {"type": "number", "round": f"w{number}"}
        return [
            {"id": f"{p}/w{number}", "text": f"Synthetic {p}, week {number}?", **asked}
            for p in range(40)
        ]

    line = [make_questions_release(home, week(0), [])]
    for number in range(1, 8):
        answers = [{"id": q["id"], "answer": 1, "status": "provisional"} for q in week(number - 1)]
        answers += [{"id": q["id"], "answer": 2} for q in (week(number - 2) if number > 1 else ())]
        line.append(home / f"v{number}")
        foreseal.resolve(
            line[-2],
            line[-1],
            version=f"1.{number}",
            questions=[write_rows(home / "q.jsonl", week(number))],
            answers=[write_rows(home / "a.jsonl", answers)],
            open=f"w{number}",
            deadline=f"2020-01-{number:02}T00:00:00Z",
        )
    return line


def test_each_ancestor_comes_back_as_it_was(season):
    def contents(each):
        tables = map(dict, (each.sealed.hashes, each.questions, each.answers))
        return each.digest, each.dataset, each.recipe, each.scopes, *tables

    kept = oldest_first(open_release(season[-1]))
    assert list(map(contents, kept)) == [contents(open_release(each)) for each in season]
    assert foreseal.verify(season[-1])
    assert (
        subprocess.run([sys.executable, "-I", season[-1] / "score.py", "--check"]).returncode == 0
    )


def test_the_history_is_smaller_than_the_data(season):
    sizes = {name: len(data) for name, data in tree(season[-1]).items()}
    own = sum(sizes[name] for name in layout.DATA_FILES)
    assert sum(size for name, size in sizes.items() if name.startswith("lineage/")) < own


@pytest.mark.parametrize("name", ["questions.jsonl", "references/answers.jsonl", "scopes.json"])
def test_an_edit_to_what_an_ancestor_published_fails(season, tmp_path, name):
    copy = shutil.copytree(season[-1], tmp_path / "copy")
    replace_in(copy / name, '"0/w0"', '"0/w00"')
    renew(copy)
    assert ("lineage", name) in faults(foreseal.verify(copy))


@pytest.mark.parametrize("key", ["own", "newer", "pieces"])
def test_a_false_record_fails(season, tmp_path, key):
    copy = shutil.copytree(season[-1], tmp_path / "copy")
    edit_json(copy / layout.undo(open_release(copy).dataset.parent), lambda each: each[key].clear())
    reseal(copy)
    assert {each.code for each in foreseal.verify(copy).findings} == {"lineage"}


def test_the_card_and_own_files_can_still_be_edited_and_another_tools_seal_is_kept_whole(
    season, tmp_path
):
    copy = shutil.copytree(season[2], tmp_path / "copy")
    (copy / "NOTES.md").write_text("Mine.\n")
    replace_in(copy / "README.md", "## Verify", "## Check it")
    reseal(copy)
    sums = copy / "SHA256SUMS"
    sums.write_text(
        "".join(reversed(sums.read_text().replace("  ", " *").splitlines(keepends=True)))
    )
    foreseal.resolve(copy, tmp_path / "child", version="2")
    foreseal.resolve(tmp_path / "child", tmp_path / "grandchild", version="3")
    assert foreseal.verify(tmp_path / "grandchild")
