"""Versions of any dataset folder: `seal`, and what `verify`, `publish` and `download` make of them."""

import errno
import json
import shutil

import datasets
import pytest
from helpers.datasets import reviews, save, sharded, with_card

import foreseal
from foreseal import InputError
from foreseal.release.write_seal import seal_folder

RECORD = ".foreseal/version.json"


@pytest.fixture
def first(tmp_path):
    foreseal.seal(with_card(tmp_path / "v1"), name="reviews", version="1")
    return tmp_path / "v1"


@pytest.fixture
def second(first, tmp_path):
    folder = with_card(tmp_path / "v2", train=reviews(21))
    foreseal.seal(folder, version="2", parent=first, reason="One more")
    return folder


def forge(folder, name, change):
    record = json.loads((folder / name).read_text())
    change(record)
    (folder / name).write_text(json.dumps(record))
    seal_folder(folder)


def test_a_version_records_its_tables_and_still_loads(cli, tmp_path):
    folder = with_card(tmp_path / "v1")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    sealed = cli("seal", folder, "--name", "reviews", "--version", "1.0")
    assert "Sealed 5 files as reviews 1.0" in sealed.out
    assert "reviews/test: 5 rows, 4 columns" in sealed.out
    assert {path: path.read_bytes() for path in before} == before
    record = json.loads((folder / RECORD).read_text())
    assert (record["name"], record["version"], record["parent"]) == ("reviews", "1.0", None)
    sizes = [(each["config"], each["split"], each["rows"]) for each in record["tables"]]
    assert sizes == [("films", "train", 2), ("reviews", "test", 5), ("reviews", "train", 20)]
    assert cli("verify", folder).out.startswith("OK: dataset version")


def test_datasets_takes_no_record_for_data(tmp_path):
    save(tmp_path / "d/rows.jsonl", reviews())
    foreseal.seal(tmp_path / "d", name="reviews", version="1")
    foreseal.seal(tmp_path / "d", version="2")
    assert datasets.load_dataset(str(tmp_path / "d"))["train"].to_list() == reviews()


def test_a_plain_seal_writes_only_the_hashes(cli, tmp_path):
    folder = with_card(tmp_path / "d")
    assert list(cli("seal", folder, "--json").json) == ["digest", "files", "replaced"]
    assert not (folder / ".foreseal").exists()


def test_a_version_follows_its_parent(first, second):
    report = foreseal.verify(second, parents=[first])
    assert report.verdict == "ok"
    assert f"Descends from {foreseal.verify(first).digest} (version 1)" in report.notes
    assert "does not descend" in str(foreseal.verify(first, parents=[second]).findings)


@pytest.mark.parametrize("quick", [False, True])
def test_dropping_the_record_does_not_get_past_a_parent(first, second, quick):
    assert foreseal.verify(second, parents=[first], quick=quick)
    shutil.rmtree(second / ".foreseal")
    foreseal.seal(second)
    assert foreseal.verify(second, parents=[first], quick=quick).verdict == "failed"


def test_a_card_option_that_is_not_followed_is_said(tmp_path):
    card = "---\nconfigs:\n- {config_name: a, skiprows: [1]}\n---\n"
    for name, size in (("old", 2), ("new", 3)):
        save(tmp_path / name / "a.csv", reviews(size))
        (tmp_path / name / "README.md").write_text(card)
    with pytest.warns(foreseal.InputWarning, match="without the card's skiprows"):
        foreseal.seal(tmp_path / "old", name="a", version="1")
    assert "skiprows" in str(foreseal.verify(tmp_path / "old").not_checked)
    assert "skiprows" in str(foreseal.diff(tmp_path / "old", tmp_path / "new").warnings)


def test_an_id_of_any_name_hides_no_overlap_and_a_label_alone_is_none(tmp_path):
    for name, second, due in (("a", "text", 1), ("b", "label", 0)):
        for split, id in (("train", 0), ("test", 2)):
            row = {"question_id": id, second: "same" if second == "text" else 1}
            save(tmp_path / name / f"{split}.jsonl", [row])
        assert len(foreseal.seal(tmp_path / name, name="a", version="1").overlaps) == due


def test_a_folder_that_is_edited_in_place_follows_its_last_seal(first, keys):
    digest = foreseal.sign(first, key=keys / "ed25519", tsa=None).digest
    [signature] = (first / "attestations").iterdir()
    save(first / "films.csv", [{"film": "Gamma", "year": 2011}])
    with pytest.raises(InputError, match="its tables changed since it was sealed as version 1"):
        foreseal.seal(first)
    with pytest.raises(InputError, match="would void"):
        foreseal.seal(first, version="1")
    report = foreseal.seal(first, version="2", reason="Gamma")
    assert (report.name, report.parent, report.replaced) == ("reviews", digest, None)
    assert (first / f".foreseal/lineage/{digest[7:]}/attestations/{signature.name}").is_file()
    assert foreseal.seal(first, version="2").digest == report.digest
    assert foreseal.seal(first).digest == report.digest
    foreseal.seal(other := with_card(first.parent / "other"))
    with pytest.raises(InputError, match="which attests an earlier version"):
        foreseal.seal(first, version="2", parent=other)
    assert foreseal.seal(first, version="3").parent == report.digest
    assert foreseal.verify(first).verdict == "ok"


def test_a_plainly_sealed_folder_can_be_a_parent(tmp_path):
    digest = foreseal.seal(with_card(tmp_path / "old")).digest
    new = with_card(tmp_path / "new")
    assert foreseal.seal(new, name="reviews", version="1", parent=tmp_path / "old").parent == digest
    assert foreseal.verify(new).verdict == "ok"


def test_what_cannot_be_a_version_is_refused(first, second, release, tmp_path):
    new = with_card(tmp_path / "v3")
    for folder, options, cause in [
        (new, {"version": "1"}, "needs the dataset's name"),
        (new, {"name": "reviews"}, "pass --version too"),
        (new, {"version": " ", "name": "reviews"}, "--version takes"),
        (new, {"version": "1", "parent": second}, "has a version '1' already"),
        (new, {"version": "3", "name": "other", "parent": second}, "keeps its name"),
        (new, {"version": "3", "parent": with_card(tmp_path / "bare")}, "is not sealed"),
        (new, {"version": "3", "name": "x", "parent": release}, "this is a release"),
        (release, {"version": "3", "name": "x"}, "takes no --version"),
    ]:
        with pytest.raises(InputError, match=cause):
            foreseal.seal(folder, **options)
        assert not (folder / ".foreseal").exists()


def test_test_rows_that_another_split_has_are_reported(cli, tmp_path):
    leaked = [row | {"id": 500 + row["id"]} for row in reviews(2)]
    folder = sharded(tmp_path / "d", reviews())
    sharded(folder, reviews(3, first=50) + leaked, split="test")
    sharded(folder, reviews(1, first=50) + reviews(4, first=10), split="validation")
    report = foreseal.seal(folder, name="reviews", version="1")
    assert [(each.split, each.other, each.rows) for each in report.overlaps] == [
        ("test", "train", 2),
        ("test", "validation", 1),
    ]
    said = cli("seal", folder, "--version", "1").out
    assert "2 rows of default/test are also in train (the same text, label, score)" in said


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record["tables"].pop(),
        lambda record: record["tables"].clear(),
        lambda record: record["tables"].append(record["tables"][0]),
        lambda record: record["tables"][0].update(rows=3),
        lambda record: record["tables"][0]["columns"].pop("year"),
        lambda record: record["tables"][1].update(sha256="0" * 64),
        lambda record: record.update(parent=None),
        lambda record: record.update(parent="sha256:" + "0" * 64),
        lambda record: record.update(name="other"),
        lambda record: record.update(version="1"),
        lambda record: record.pop("tables"),
    ],
)
def test_a_false_record_fails_though_it_is_sealed(second, change):
    forge(second, RECORD, change)
    assert foreseal.verify(second).verdict == "failed"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda folder: save(folder / "reviews/test-0.parquet", reviews(5, first=101)),
        lambda folder: save(folder / "reviews/test-1.parquet", reviews(1)),
        lambda folder: (folder / "reviews/test-0.parquet").write_bytes(b"PAR1"),
        lambda folder: (folder / "README.md").unlink(),
        lambda folder: (folder / ".huggingface.yaml").write_text("configs: [{config_name: a}]"),
        lambda folder: (folder / RECORD).unlink(),
        lambda folder: shutil.rmtree(folder / ".foreseal/lineage"),
        lambda folder: next(folder.glob(".foreseal/lineage/*/version.json")).write_text("{}"),
    ],
)
def test_other_data_or_history_fails_under_a_new_seal(second, spoil):
    spoil(second)
    seal_folder(second)
    assert foreseal.verify(second).verdict == "failed"


def test_a_full_disk_is_not_called_a_false_record(first, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pyarrow.parquet.ParquetWriter", full)
    with pytest.raises(foreseal.IncompleteError, match="No space left"):
        foreseal.verify(first)


def test_a_newer_record_is_not_called_forged(second):
    forge(second, RECORD, lambda record: record.update(format=2, more=1))
    assert foreseal.verify(second).verdict == "incomplete"


def test_publish_and_download_follow_the_lineage(hub, first, second, tmp_path):
    (second / "reviews/train-0.parquet").rename(second / "reviews/train-1.parquet")
    foreseal.seal(second, version="2")
    foreseal.publish(first, "me/reviews", tag="v1")
    assert foreseal.publish(second, "me/reviews", tag="v2").deleted == ("reviews/train-0.parquet",)
    with pytest.raises(InputError, match="main holds a later version"):
        foreseal.publish(first, "me/reviews", tag="again")
    foreseal.seal(other := with_card(tmp_path / "other"), name="other", version="9")
    with pytest.raises(InputError, match="main holds the dataset 'reviews'"):
        foreseal.publish(other, "me/reviews", tag="v9")

    report = foreseal.download("me/reviews", tmp_path / "got", revision="v1")
    assert report.verify.verdict == "ok"
    assert "replaces it in version 2: One more" in report.warnings[0]

    (second / "README.md").write_text((second / "README.md").read_text() + "More.\n")
    foreseal.seal(second)
    [warning] = foreseal.publish(second, "me/reviews", tag="v2b").warnings
    assert "has this name and version too" in warning

    third = foreseal.seal(
        with_card(tmp_path / "v3"), version="3", parent="hf://datasets/me/reviews@v1"
    )
    assert third.parent == report.verify.digest
    with pytest.raises(InputError, match="one that this release does not descend from"):
        foreseal.publish(tmp_path / "v3", "me/reviews", tag="v3")


def test_a_first_version_replaces_the_plain_folder_that_is_its_parent(hub, tmp_path):
    foreseal.seal(old := sharded(tmp_path / "old", reviews(), 2))
    foreseal.publish(old, "me/reviews", tag="v0")
    foreseal.seal(new := sharded(tmp_path / "new", reviews()), name="r", version="1", parent=old)
    assert len(foreseal.publish(new, "me/reviews", tag="v1").deleted) == 2
