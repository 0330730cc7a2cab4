"""`load` returns verified data, or raises."""

import json
import os
import shutil
import tempfile

import datasets
import pytest
from helpers.datasets import reviews, save, sharded, with_card
from PIL import Image

import foreseal
from foreseal import CheckError, IncompleteError, InputError
from foreseal.release.write_seal import seal_folder

ADDRESS = "hf://datasets/me/data@v1"
WRONG = "sha256:" + "0" * 64


@pytest.fixture
def folder(tmp_path):
    foreseal.seal(with_card(tmp_path / "d"), name="reviews", version="1")
    return tmp_path / "d"


def flip(path):
    """Change one byte, and leave the size and the time, by which `datasets` knows a file."""
    data = bytearray(path.read_bytes())
    times = path.stat()
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.mark.parametrize("split", [None, "test", "train[:25%]+test", ["test", "train"], "all"])
def test_it_gives_what_load_dataset_would(folder, split):
    def rows(loaded):
        if isinstance(loaded, dict):
            return [(name, rows(each)) for name, each in loaded.items()]
        return list(map(rows, loaded)) if isinstance(loaded, list) else loaded.to_list()

    ours = foreseal.load(folder, split=split)
    theirs = datasets.load_dataset(str(folder), split=split)
    assert (type(ours), rows(ours)) == (type(theirs), rows(theirs))


def test_configs_and_inferred_splits(folder, tmp_path):
    assert list(foreseal.load(folder, "films", split="train")["film"]) == ["Alpha", "Beta"]
    for name, size in (("train.csv", 4), ("my-test.csv", 2), ("notes.csv", 1)):
        save(tmp_path / "plain" / name, reviews(size))
    foreseal.seal(tmp_path / "plain")
    assert foreseal.load(tmp_path / "plain").num_rows == {"train": 4, "test": 2}
    assert foreseal.load(tmp_path / "plain", split="test").num_rows == 2


def test_the_cards_types_are_kept(tmp_path):
    save(tmp_path / "test.jsonl", [{"label": 1}])
    save(tmp_path / "train.jsonl", [{"label": 0}])
    (tmp_path / "README.md").write_text(
        "---\ndataset_info:\n  features:\n  - name: label\n    dtype:\n      class_label:\n"
        "        names: {'0': bad, '1': good}\n  splits:\n  - {name: train, num_examples: 1}\n"
        "  - {name: test, num_examples: 1}\n---\n"
    )
    foreseal.seal(tmp_path)
    assert foreseal.load(tmp_path, split="test").features["label"].names == ["bad", "good"]


def test_images_are_read_from_the_verified_copy(tmp_path):
    (tmp_path / "train").mkdir()
    Image.new("L", (1, 1), 7).save(tmp_path / "train/a.png")
    save(tmp_path / "train/metadata.csv", [{"file_name": "a.png", "caption": "grey"}])
    foreseal.seal(tmp_path, name="images", version="1")
    loaded = foreseal.load(tmp_path, split="train")
    Image.new("L", (1, 1), 9).save(tmp_path / "train/a.png")
    assert (loaded[0]["image"].getpixel((0, 0)), loaded[0]["caption"]) == (7, "grey")


def test_a_changed_byte_in_any_file_raises_on_a_second_call_too(folder):
    assert foreseal.load(folder, split="test").num_rows == 5
    for path in (each for each in folder.rglob("*") if each.is_file()):
        flip(path)
        for _ in range(2):
            with pytest.raises(CheckError):
                foreseal.load(folder, split="test")
        flip(path)


def test_a_file_that_changes_after_the_verdict_is_not_loaded(folder, monkeypatch):
    def verify_and_change(*arguments, **options):
        report = foreseal.verify(*arguments, **options)
        save(folder / "reviews/test-0.parquet", reviews(1))
        return report

    monkeypatch.setattr("foreseal.workflows.load.checked.verify", verify_and_change)
    with pytest.raises(CheckError, match=r"test-0\.parquet: its SHA-256"):
        foreseal.load(folder, split="test")


def test_no_cache_is_stale(tmp_path):
    path = tmp_path / "d/train.csv"
    for label in (1, 2):
        save(path, [{"label": label}])
        os.utime(path, (0, 0))
        foreseal.seal(path.parent)
        assert foreseal.load(path.parent, split="train").to_list() == [{"label": label}]


def test_anything_but_ok_raises_and_leaves_nothing(folder, keys, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with pytest.raises(CheckError, match="the digest is"):
        foreseal.load(folder, digest=WRONG)
    with pytest.raises(CheckError):
        foreseal.load(folder, signers=keys / "signers")
    for options, cause in [({"config": "flims"}, "'films'"), ({"split": "tset"}, "'test'")]:
        with pytest.raises(InputError, match=f"did you mean {cause}"):
            foreseal.load(folder, **options)
    with pytest.raises(InputError, match="no SHA256SUMS"):
        foreseal.load(with_card(tmp_path / "bare"))
    with pytest.raises(InputError, match="hf://datasets/OWNER/NAME@REVISION"):
        foreseal.load("me/data")
    save(folder / "reviews/test-1.parquet", reviews(1))
    with pytest.raises(CheckError, match="does not list it"):
        foreseal.load(folder)
    (folder / ".foreseal/version.json").write_text('{"format": 2}')
    seal_folder(folder)
    with pytest.raises(IncompleteError, match="upgrade"):
        foreseal.load(folder)
    assert not any(scratch.iterdir())


def test_a_card_cannot_lead_it_to_unverified_files(tmp_path):
    save(tmp_path / "outside.csv", reviews())
    save(tmp_path / "d/a.csv", reviews())
    card = "---\nconfigs:\n- {config_name: a, data_files: ../outside.csv}\n---\n"
    (tmp_path / "d/README.md").write_text(card)
    foreseal.seal(tmp_path / "d")
    with pytest.raises(InputError, match="outside the folder"):
        foreseal.load(tmp_path / "d")


def test_it_names_its_extra(folder, monkeypatch):
    monkeypatch.setattr("foreseal.workflows.load.loading.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[datasets\]"):
        foreseal.load(folder)


def test_the_questions_of_papers_come_with_their_text(release, ideas_release, tmp_path):
    loaded = foreseal.load(release, split="train")
    first = loaded[0]
    foreseal.export(release, tmp_path / "out", cutoff=first["cutoff"])
    shown = map(json.loads, (tmp_path / "out/questions.jsonl").read_text().splitlines())
    assert first["text"] == next(each["text"] for each in shown if each["id"] == first["id"])
    assert all(foreseal.load(ideas_release)["train"]["text"])
    assert "text" not in foreseal.load(release, "answers", split="train").column_names


def forge_an_answer(release):
    path = release / "references/answers.jsonl"
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[1:]))
    return seal_folder(release).digest


def test_a_release_whose_answers_do_not_follow_raises(release):
    with pytest.raises(CheckError):
        foreseal.load(release, digest=forge_an_answer(release))


def fetched(hub):
    return set(hub.calls("get"))


def test_from_the_hub_it_fetches_only_what_it_needs(hub, folder, keys):
    foreseal.sign(folder, key=keys / "ed25519", tsa=None)
    foreseal.publish(folder, "me/data", tag="v1")
    shutil.rmtree(os.environ["HF_HUB_CACHE"], ignore_errors=True)
    hub.log.clear()
    loaded = foreseal.load(ADDRESS, split="test", signers=keys / "signers")
    assert loaded.to_list() == reviews(5, first=100)
    needed = {"SHA256SUMS", "README.md", ".foreseal/version.json", "reviews/test-0.parquet"}
    assert {name for name in fetched(hub) if "attestations" not in name} == needed


@pytest.mark.parametrize("name", ["reviews/test-0.parquet", "README.md", "reviews/test-9.parquet"])
def test_a_file_that_changes_on_the_hub_raises(hub, folder, name):
    foreseal.publish(folder, "me/data", tag="v1")
    assert foreseal.load(ADDRESS, split="test").num_rows == 5
    repo = hub.repos["me/data"]
    repo.tags["v1"] = repo.commit(repo.files("v1") | {name: (b"other", False)})
    for _ in range(2):
        with pytest.raises(CheckError, match=name):
            foreseal.load(ADDRESS, split="test")


def test_the_hub_is_held_to_the_digest_and_the_signers(hub, tmp_path, keys):
    foreseal.seal(folder := sharded(sharded(tmp_path / "d", reviews()), reviews(), split="test"))
    foreseal.publish(folder, "me/data", tag="v1")
    for options in ({"digest": WRONG}, {"signers": keys / "signers"}):
        with pytest.raises(CheckError):
            foreseal.load(ADDRESS, split="test", **options)


def test_a_release_on_the_hub_needs_its_corpora_unless_it_is_pinned(hub, release):
    digest = foreseal.publish(release, "me/data", tag="v1").digest
    shutil.rmtree(os.environ["HF_HUB_CACHE"], ignore_errors=True)
    hub.log.clear()
    assert all(foreseal.load(ADDRESS, split="train", digest=digest)["text"])
    assert not any(name.startswith("corpora/") for name in fetched(hub))
    foreseal.load(ADDRESS)
    assert any(name.startswith("corpora/") for name in fetched(hub))


def test_a_card_that_datasets_cannot_use_is_named(tmp_path):
    save(tmp_path / "a.csv", reviews())
    (tmp_path / "README.md").write_text("---\ndataset_info: {features: 3}\n---\n")
    foreseal.seal(tmp_path)
    with pytest.raises(InputError, match="`datasets` cannot load it"):
        foreseal.load(tmp_path)
