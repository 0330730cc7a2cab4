"""Small files that would fill memory get a refusal that names the limit."""

import gzip
import os
import subprocess
import sys

import pytest
from helpers.formats import PAPERS, atom
from helpers.hub import Repo
from helpers.ideas import write_ideas_recipe
from helpers.releases import all_papers, replace_in, write_recipe
from helpers.spreadsheets import COMPARISON

import foreseal
from foreseal.builders.documents import Document
from foreseal.support import limits
from foreseal.support.tables import nested
from foreseal.support.written import check_toml, check_yaml

LAUGHS = "a0: &a0 [lol]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "a = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", ' "a.\\"" ', "'a'"])
def test_a_toml_key_of_many_parts_is_not_parsed(form, part):
    check_toml(form.format(".".join([part] * 10)), "t")
    with pytest.raises(foreseal.InputError, match="t:2: nested deeper than the limit"):
        check_toml("\n" + form.format(".".join([part] * 20_000)), "t")


@pytest.mark.parametrize(
    "text",
    [LAUGHS, f"a: &a {'x' * 9_000}\nb: [{'*a, ' * 200}]", "&a [*a]", "[" * 99, "#" * 2 * limits.MIB],
    ids=["nested aliases", "a long text", "endless", "deep", "long"],
)  # fmt: skip
def test_yaml_that_would_grow_past_the_limit_is_not_parsed(text):
    check_yaml("a: &a [1, 2]\nb: [*a, *a]", "t")
    with pytest.raises(foreseal.InputError, match="than the limit"):
        check_yaml(text, "t")


def test_a_card_is_held_to_that_limit_on_its_way_in_and_out(hub, tmp_path):
    card = f"---\n{LAUGHS}configs: [{{config_name: a, data_files: *a12}}]\n---\n"
    hub.repos["lab/papers"] = Repo(private=False)
    hub.repos["lab/papers"].commit({"README.md": (card.encode(), False)})
    with pytest.raises(foreseal.InputError, match="aliases written out"):
        all_papers(tmp_path / "b", "hf://datasets/lab/papers@main")
    (tmp_path / "d").mkdir()
    (tmp_path / "d/README.md").write_text(card)
    foreseal.seal(tmp_path / "d")
    with pytest.raises(foreseal.InputError, match="aliases written out"):
        foreseal.publish(tmp_path / "d", "lab/new", tag="v1")


def test_a_long_cell_is_not_parsed():
    with pytest.raises(ValueError, match="longer than the limit"):
        nested("[" + "1," * limits.MIB + "]")


def test_every_bad_id_of_a_long_codebook_is_placed_from_one_pass(tmp_path):
    recipe = write_recipe(tmp_path, fields={"fruit": [f"Bad {n}" for n in range(400)]})
    with pytest.raises(foreseal.InputError) as caught:
        foreseal.build(recipe, tmp_path / "out")
    lines = [int(problem.split(":")[1]) for problem in caught.value.problems]
    assert lines == list(range(6, 6 + 6 * 400, 6))
    document = Document.read(tmp_path / "codebooks/fruit.toml")
    document.place(("id",), "")
    object.__setattr__(document, "text", "")  # a second pass would find nothing
    assert ":12: " in document.place(("directions", 1, "id"), "")


@pytest.mark.parametrize(("skip", "limit"), [(False, "PROBLEMS"), (True, "SKIPPED")])
def test_bad_records_end_a_build_at_their_limit(skip, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 20)
    (tmp_path / "s").write_text("{}\n" * 99)
    with pytest.raises(foreseal.InputError, match="more than 20 bad records") as caught:
        all_papers(tmp_path / "b", tmp_path / "s", skip_invalid=skip)
    assert len(caught.value.problems) == 21


def test_xml_of_too_many_elements_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "XML_ELEMENTS", 20)
    (tmp_path / "s").write_text(atom(PAPERS), encoding="utf-8")
    with pytest.raises(foreseal.InputError, match="the limit of 20 elements"):
        all_papers(tmp_path / "b", tmp_path / "s")


def test_a_question_of_too_many_rows_is_refused(pristine, tmp_path):
    rows = (f"{COMPARISON},{n},0\n" for n in range(limits.COLUMNS + 1))
    (tmp_path / "s").write_text("id,option,probability\n" + "".join(rows))
    with pytest.raises(foreseal.InputError, match="more than the limit of 2,000 rows"):
        foreseal.score(pristine, tmp_path / "s")


def test_a_list_of_hashes_gets_a_bounded_number_of_findings(tmp_path):
    (tmp_path / "SHA256SUMS").write_text("x\n" * 5_000)
    assert len(foreseal.verify(tmp_path).findings) == limits.PROBLEMS


def in_a_gigabyte(*arguments):
    """Run a command under `ulimit -v`. Each of NumPy's threads would reserve address space."""
    command = ["sh", "-c", 'ulimit -v 1048576; exec "$@"', "-", sys.executable, "-m", "foreseal"]
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run([*command, *arguments], capture_output=True, text=True, env=settings)


BOMBS = {
    "empty objects": lambda: b"{}\n" * 10**7,
    "blank lines": lambda: b"\n" * 200 * limits.MIB,
    "blank lines after a row": lambda: b"{}\n{}" + b"\n" * 200 * limits.MIB,
    "one array": lambda: b'{"topic_results": [' + b"{}," * 3 * 10**7 + b"{}]}",
    "elements": lambda: b"<feed>" + b"<a/>" * 10**7,
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="ulimit -v is Linux's")


@pytest.mark.slow
@linux
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_gzip_is_refused_within_a_gigabyte(bomb, pristine, ideas_release, tmp_path):
    (path := tmp_path / "s.gz").write_bytes(gzip.compress(BOMBS[bomb](), 1))
    build = "build", write_recipe(tmp_path / "in"), "-o", tmp_path / "out"
    for command in (
        ("score", pristine, path),
        ("score", ideas_release, path, "--judgments", tmp_path),
        (*build, "--source", path, "--skip-invalid", "--workers", "2"),
        (*build, "--memberships", path),
    ):
        result = in_a_gigabyte(*command)
        assert (result.returncode, "s.gz" in result.stderr or "limit" in result.stderr) == (2, True), result.stderr[-300:]  # fmt: skip


@pytest.mark.slow
@linux
def test_one_such_entry_does_not_stop_a_leaderboard(pristine, tmp_path):
    (tmp_path / "entries").mkdir()
    foreseal.run(pristine, "uniform", tmp_path / "entries/good.jsonl")
    (tmp_path / "entries/bad.jsonl.gz").write_bytes(gzip.compress(BOMBS["blank lines"](), 1))
    entries = sorted((tmp_path / "entries").glob("*.jsonl*"))
    entries = [each for each in entries if each.is_file()]
    result = in_a_gigabyte("leaderboard", pristine, *entries, "-o", tmp_path / "page")
    page = (tmp_path / "page/index.html").read_text(encoding="utf-8")
    assert ("good" in page, "the file is empty" in page) == (True, True), result.stderr


@pytest.mark.slow
@linux
def test_a_recipe_of_one_long_key_is_refused_within_a_gigabyte(tmp_path):
    recipe = write_recipe(tmp_path)
    replace_in(recipe, "[dataset]", "a." * 20_000 + "a = 1\n[dataset]")
    result = in_a_gigabyte("build", recipe, "-o", tmp_path / "out")
    assert (result.returncode, "nested deeper" in result.stderr) == (2, True)


def test_topics_of_many_aliases_are_refused(tmp_path):
    recipe = write_ideas_recipe(tmp_path, topics=LAUGHS + "topics: [{id: a, name: A}]")
    with pytest.raises(foreseal.InputError, match=r"topics\.yaml:\d+: with its aliases"):
        foreseal.build(recipe, tmp_path / "out")
