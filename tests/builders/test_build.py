import gzip
import json
import os
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import permutations
from random import Random

import pytest
from helpers.releases import (
    make_release,
    paper,
    read_rows,
    replace_in,
    some_papers,
    tree,
    write_recipe,
    write_rows,
)

import foreseal


def test_the_digest_is_the_same_in_any_setting(tmp_path):
    papers = some_papers() + [
        paper(f"n{n}", "2024-03-01", f"fruit é apple {n}") for n in range(4500)
    ]
    settings = [
        ("UTC", "C", "1"),
        ("Pacific/Kiritimati", "tr_TR.UTF-8", "2"),
        ("Etc/GMT+12", "POSIX", "3"),
    ]
    digests = set()
    for zone, locale, number in settings:
        Random(number).shuffle(papers)
        folder = tmp_path / f"földer [{number}]"
        recipe = write_recipe(folder, papers[:100], corpus={"sources": ["papers*"]})
        rest = write_rows(folder / "rest", papers[90:])
        (folder / "papers.gz").write_bytes(gzip.compress(rest.read_bytes()))
        command = ["build", recipe, "-o", folder / "out", "--json", "--workers", number]
        env = os.environ | {"TZ": zone, "LC_ALL": locale, "PYTHONHASHSEED": number}
        output = subprocess.check_output(
            [sys.executable, "-m", "foreseal", *command], env=env, cwd=folder
        )
        digests.add(json.loads(output)["digest"])
    assert len(digests) == 1


def test_sha256sum_accepts_a_release(pristine):
    output = subprocess.check_output(["sha256sum", "-c", "--strict", "SHA256SUMS"], cwd=pristine)
    assert output.count(b": OK") == len(tree(pristine)) - 1


def test_a_release_rebuilds_from_its_own_recipe_and_corpora(pristine, tmp_path):
    foreseal.build(pristine / "recipe.json", tmp_path / "again", sources=[pristine / "corpora/*"])
    assert tree(tmp_path / "again") == tree(pristine)


def test_papers_are_put_in_normal_form(tmp_path):
    messy = paper(
        "https://arxiv.org/abs/2401.10000v2",
        "2024-01-31T23:30:00-02:00",
        " fruit\t\n cafe\u0301 \u00a0x\u2028 ",
    )
    old = paper("arXiv:astro-ph/0601001v1", "2024-01-01", "fruit", categories="cs.CL cs.AI")
    first, second = read_rows(make_release(tmp_path, [messy, old]) / "corpora/fruit.jsonl")
    assert (first["id"], first["categories"]) == ("astro-ph/0601001", ["cs.CL", "cs.AI"])
    assert second == paper(
        "2401.10000", "2024-02-01", "fruit caf\u00e9 \u00a0x\u2028", categories=[], text_date=None
    )


@pytest.mark.parametrize(
    ("records", "text"),
    [
        ([("v3", "02", "c"), ("v2", "03", "b"), ("", "01", "a")], "b"),
        ([("", "02", "a"), ("", "01", "z"), ("", "03", "b")], "z"),
        ([("", "01", "b"), ("", "01", "a"), ("", "01", "é")], "a"),
    ],
    ids=["lowest version", "earliest record", "byte order"],
)
@pytest.mark.slow
def test_records_of_one_id_merge_in_any_order(records, text, tmp_path):
    rows = [paper(f"2401.00001{v}", f"2024-01-{day}", f"fruit {t}") for v, day, t in records]
    for number, order in enumerate(permutations(rows)):
        [merged] = read_rows(make_release(tmp_path / str(number), order) / "corpora/fruit.jsonl")
        assert (merged["date"], merged["abstract"]) == ("2024-01-01", f"fruit {text}")


def test_the_report_accounts_for_every_record(cli, tmp_path):
    kept = {"categories": ["cs.CL"]}
    papers = [
        paper("kept", "2024-01-01", "fruit", **kept),
        paper("revised", "2024-01-01", "fruit", **kept),
        paper("revised", "2020-01-01", "fruit", **kept),
        paper("late", "2025-01-01", "fruit", **kept),
        paper("other", "2024-01-01", "fruit", categories=["cs.CV"]),
        paper("none", "2024-01-01", "fruit"),
        paper("off-topic", "2024-01-01", "stones", **kept),
        paper("bad", "soon", "fruit"),
    ]
    recipe, report = write_recipe(tmp_path, papers, corpus=kept), tmp_path / "report.json"
    result = cli("build", recipe, "-o", tmp_path / "out", "--skip-invalid", "--report", report)
    assert "papers.jsonl:8: date: 'soon'" in result.out
    intake = json.loads(report.read_text())["intake"]
    reasons = ["invalid", "too_early", "too_late", "no_category", "no_field", "other_category"]
    assert (intake["read"], intake["merged"], intake["left_out"]) == (
        8,
        1,
        dict.fromkeys(reasons, 1),
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("recipe.toml", "periods", "peroids", "recipe.toml:14: attention.peroids: unknown key; did you mean 'periods'?"),
        ("recipe.toml", '"1"', "2026.10", "recipe.toml:3: dataset.version: 2026.1 must be text in quotes"),
        ("recipe.toml", '"test"', "\u201ctest\u201d", "recipe.toml:2: not valid TOML"),
        ("recipe.toml", '"2024H1"', '"2024Q1"', "recipe.toml:14: attention.periods: '2024Q1' is not a half-year"),
        ("recipe.toml", '"2024H1", "2024H2"', '"2024H2", "2024H1"', "recipe.toml:14: attention.periods: list the"),
        ("recipe.toml", "2022-07-01", "2023-07-02", "recipe.toml:14: attention.periods: 2024H1 is compared with"),
        ("recipe.toml", "2022-07-01", "03/04/2022", "recipe.toml:9: corpus.from: '03/04/2022' cannot be read (it is ambiguous"),
        ("recipe.toml", "2025-01-01", "2024-03-01", "there is nothing to ask"),
        ("recipe.toml", "papers.jsonl", "paper.jsonl", "recipe.toml:8: corpus.sources: no file matches"),
        ("recipe.toml", '"shares"]', '"share"]', "did you mean 'shares'?"),
        ("recipe.toml", '"shares"]', '"shares"]\n[rounds.2026H1]', "recipe.toml:16: rounds.2026H1: the round 2026H1 is not"),
        ("recipe.toml", '"shares"]', '"shares"]\n[rounds.2024H2]\ncloses = 2024-07-08T00:00:01Z', "deadline <= closes <="),
        ("recipe.toml", '"shares"]', '"shares"]\n[rounds.2024H2]\ncloses = 2024-06-30', "deadline <= closes, but"),
        ("codebooks/fruit.toml", '["pear"]', '["--"]', "fruit.toml:15: directions.terms: the term '--' has no"),
        ("codebooks/fruit.toml", 'id = "pear"', 'id = "apple"', "fruit.toml:12: directions.id: the direction 'apple' is"),
        ("codebooks/fruit.toml", 'id = "fruit"', 'id = "../Fruit"', "fruit.toml:1: id: '../Fruit' is not 1 to 100"),
        ("codebooks/fruit.toml", 'id = "fruit"', 'id = "fruit\\n"', "fruit.toml:1: id:"),
        ("codebooks/fruit.toml", 'terms = ["pear"]', "", "fruit.toml:11: directions: 'pear' has no terms"),
        ("codebooks/fruit.toml", "name", 'selected = ["pea", "fig"]\nname', "fruit.toml:2: selected: 'pea' is not a direction"),
        ("codebooks/tools.toml", 'id = "tools"', 'id = "fruit"', "tools.toml:1: id: another codebook"),
        ("papers.jsonl", '"2201.00001"', "2201.00001", "papers.jsonl:2: the id 2201.00001 is not a string"),
        ("papers.jsonl", "2201.00001", "2401.1", "papers.jsonl:2: the id '2401.1' looks like an arXiv id that a spreadsheet cut"),
        ("papers.jsonl", "2022-01-06", "2022-02-30", "papers.jsonl:2: date: '2022-02-30' cannot be read"),
        ("papers.jsonl", '"date":"2022-01-06",', "", "papers.jsonl:2: there is no date of first submission"),
        ("papers.jsonl", '"date"', '"date":"2024-01-01","date"', "papers.jsonl:1: the key 'date' is repeated"),
        ("papers.jsonl", "}\n", "\n", "papers.jsonl:1: not valid JSON"),
        ("papers.jsonl", "A study", " ", "papers.jsonl:1: the title is empty"),
        ("papers.jsonl", "A study", "\\ud800", "papers.jsonl:1: not valid UTF-8"),
    ],
)  # fmt: skip
def test_bad_input_is_placed_and_leaves_nothing(file, old, new, message, cli, tmp_path):
    recipe = write_recipe(tmp_path / "in")
    replace_in(tmp_path / "in" / file, old, new)
    result = cli("build", recipe, "-o", tmp_path / "out")
    assert message in result.err
    assert result.code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_directions_cannot_be_chosen_from_an_unfinished_window(tmp_path):
    settings = {"attention": {"periods": ["2025H2"]}, "tail": "[rounds.2025H2]\n"}
    with pytest.raises(foreseal.InputError, match="declare `selected`"):
        make_release(tmp_path / "chosen", **settings)
    books = {"fruit": {"selected": ["fig", "pear"]}, "tools": {"selected": ["saw", "axe"]}}
    assert foreseal.verify(make_release(tmp_path / "declared", books=books, **settings))


@pytest.mark.parametrize(
    ("days_ago", "flags", "code"),
    [(14, [], 0), (13, [], 2), (13, ["--allow-recent"], 0), (-2, ["--allow-recent"], 2)],
)
def test_a_recent_until_needs_consent_and_a_future_one_is_refused(
    days_ago, flags, code, cli, tmp_path
):
    until = str(datetime.now(UTC).date() - timedelta(days=days_ago))
    recipe = write_recipe(tmp_path, dataset={"synthetic": False}, corpus={"until": until})
    assert cli("build", recipe, "-o", tmp_path / "out", *flags).code == code


def test_a_release_is_never_overwritten(release, cli, tmp_path):
    before = tree(release)
    result = cli("build", write_recipe(tmp_path / "in", some_papers()[::2]), "-o", release)
    assert (result.code, tree(release)) == (2, before)


LABELS = [
    {"id": "arXiv:2401.00001v1", "field": "fruit", "directions": ["plum", "fig"]},
    {"id": "2401.00002", "field": "fruit", "directions": []},
    {"id": "2401.00009", "field": "fruit", "directions": ["fig"]},
]


def labelled_recipe(folder):
    return write_recipe(
        folder, [paper(f"2401.0000{n}", "2024-01-05", "fruit apple") for n in (1, 2, 3)]
    )


def test_imported_memberships_replace_the_terms(tmp_path):
    release, labels = tmp_path / "out", write_rows(tmp_path / "labels.jsonl", LABELS)
    built = foreseal.build(labelled_recipe(tmp_path), release, memberships=labels)
    row = {"id": "2401.00001", "date": "2024-01-05", "directions": ["fig", "plum"]}
    assert read_rows(release / "memberships/fruit.jsonl") == [row]
    assert "1 imported label named no paper" in built.warnings[0]
    report = foreseal.verify(release)
    assert report.verdict == "ok"
    assert any("cannot be derived" in gap for gap in report.not_checked)
    foreseal.run(release, "uniform", tmp_path / "s.jsonl")
    assert foreseal.score(release, tmp_path / "s.jsonl").labels == "asserted"
    with pytest.raises(foreseal.InputError, match="--memberships"):
        foreseal.build(
            release / "recipe.json", tmp_path / "again", sources=[tmp_path / "papers.jsonl"]
        )


def test_a_sealed_folder_of_labels_names_its_labeller(tmp_path):
    recipe, folder = labelled_recipe(tmp_path), tmp_path / "labels"
    folder.mkdir()
    write_rows(folder / "memberships.jsonl", LABELS)
    (folder / "labeller.json").write_text('{"kind": "model", "name": "some-model"}')
    foreseal.seal(folder)
    foreseal.build(recipe, tmp_path / "out", memberships=folder)
    assert "model-labelled, by some-model" in (tmp_path / "out/README.md").read_text()
    write_rows(folder / "memberships.jsonl", LABELS[:1])
    with pytest.raises(foreseal.CheckError, match=r"memberships\.jsonl"):
        foreseal.build(recipe, tmp_path / "other", memberships=folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"field": "fruits"}, "no field 'fruits'"),
        ({"directions": ["saw"]}, "fruit has no direction 'saw'"),
        ({"directions": "fig"}, "a row needs"),
        ({"directions": ["pear"]}, "an earlier row gives 2401.00001 other directions"),
    ],
)
def test_bad_labels_are_placed(change, message, tmp_path):
    labels = write_rows(tmp_path / "labels.jsonl", [LABELS[0], LABELS[0] | change])
    with pytest.raises(foreseal.InputError, match=f"labels.jsonl:2: .*{message}"):
        foreseal.build(labelled_recipe(tmp_path), tmp_path / "out", memberships=labels)


def test_the_starter_recipe_builds(cli, tmp_path):
    assert cli("init", tmp_path).code == 0
    write_rows(
        tmp_path / "papers/some.jsonl", [paper("2401.00001", "2024-01-02", "Dense retrieval")]
    )
    assert cli("build", tmp_path / "recipe.toml", "-o", tmp_path / "out").code == 0
    assert read_rows(tmp_path / "out/memberships/retrieval.jsonl")[0]["directions"] == ["dense"]
    assert cli("init", tmp_path).code == 2


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("foreseal.protocols.papers.corpus.spool._GROUPS_PER_BATCH", 7)


def test_workers_that_take_turns_write_the_bytes_of_one_batch(pristine, small_batches, tmp_path):
    recipe = write_recipe(tmp_path / "inputs", books={"fruit": {"core": True}})
    for workers in (1, 2, 5):
        foreseal.build(recipe, tmp_path / str(workers), workers=workers)
        assert tree(tmp_path / str(workers)) == tree(pristine)


def test_a_batch_that_fails_passes_its_turn_on(small_batches, tmp_path, monkeypatch):
    def members(self, texts):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("foreseal.protocols.papers.rules.terms.TermRules.members", members)
    with pytest.raises(foreseal.IncompleteError, match="No space left"):
        foreseal.build(write_recipe(tmp_path / "inputs"), tmp_path / "release", workers=3)
    assert [path.name for path in tmp_path.iterdir()] == ["inputs"]


@pytest.mark.slow
def test_long_commands_show_progress_on_a_terminal_alone(tmp_path):
    pty = pytest.importorskip("pty")

    def on_terminal(*words):
        ours, theirs = pty.openpty()
        command, shown = [sys.executable, "-m", "foreseal", *words], b""
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
        ):
            os.close(theirs)
            with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
                while piece := terminal.read(4096):
                    shown += piece
        return shown.decode()

    shown = on_terminal("build", write_recipe(tmp_path / "inputs"), "-o", tmp_path / "release")
    shown += on_terminal("verify", tmp_path / "release")
    assert all(
        label in shown for label in ("Reading papers", "Sorting into fields", "Hashing", "Deriving")
    )
    piped = subprocess.run(
        [sys.executable, "-m", "foreseal", "verify", tmp_path / "release"], capture_output=True
    )
    assert piped.stderr == b""
