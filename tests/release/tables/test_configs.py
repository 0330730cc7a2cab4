"""Our configs and splits, against those that `datasets` finds."""

from pathlib import Path

import pytest
from datasets.data_files import DataFilesDict, get_data_patterns, sanitize_patterns

from foreseal import InputError
from foreseal.release.tables.configs import configs_of

LAYOUTS = [
    "data/train-00000-of-00002.parquet data/train-00001-of-00002.parquet data/hard-00000-of-00001-ab.parquet test.csv",
    "train/a.csv test/b.csv en/dev/c.csv my_eval/d.csv other.csv",
    "train.csv my-test1.csv valid_2.csv contest.csv sub/training.csv",
    "a.csv sub/b.csv .hidden.csv .foreseal/version.json __pycache__/c.csv config.json",
    "train_test.csv testing.csv",
    "train-train.csv",
    "latest.csv",
]


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("a\n1\n")


def by_datasets(folder, patterns):
    found = DataFilesDict.from_patterns(patterns, base_path=str(folder))
    return {
        str(split): sorted(Path(each).relative_to(folder).as_posix() for each in files)
        for split, files in found.items()
    }


def ours(header, names):
    [config] = configs_of(header, names).values()
    return {split: sorted(files) for split, files in config.splits.items()}


@pytest.mark.parametrize("names", LAYOUTS)
def test_splits_are_inferred_as_datasets_infers_them(tmp_path, names):
    touch(tmp_path, names := [*names.split(), "README.md"])
    assert ours({}, names) == by_datasets(tmp_path, get_data_patterns(str(tmp_path)))


@pytest.mark.parametrize(
    "declared",
    [
        "*.csv",
        "**/*.csv",
        "./sub/**",
        ["a.csv", "sub/?.csv", "[ab].csv"],
        [{"split": "x", "path": "a.csv"}, {"split": "y", "path": [".own/*", "sub/*"]}],
    ],
)
def test_declared_patterns_match_as_they_do_for_datasets(tmp_path, declared):
    touch(tmp_path, names := ["a.csv", "b.csv", "sub/c.csv", "sub/deep/d.csv", ".own/e.csv"])
    header = {"configs": [{"config_name": "one", "data_files": declared}]}
    assert ours(header, names) == by_datasets(tmp_path, sanitize_patterns(declared))


def test_a_config_may_name_only_its_folder():
    header = {"configs": [{"config_name": "en", "data_dir": "en/"}]}
    assert ours(header, ["en/test.csv", "de/train.csv"]) == {"test": ["en/test.csv"]}


@pytest.mark.parametrize("key", ["data_files", "data_dir"])
@pytest.mark.parametrize("place", ["../a", "/etc/a", "https://example.org/a", "zip://a::b", "~/a"])
def test_data_outside_the_folder_is_refused(key, place):
    with pytest.raises(InputError, match="outside the folder"):
        configs_of({"configs": [{"config_name": "one", key: place}]}, ["a"])


@pytest.mark.parametrize("configs", ["text", [{}], [3], [{"config_name": "a", "data_files": 3}]])
def test_configs_of_another_shape_are_named(configs):
    with pytest.raises(InputError, match="its configs cannot be read"):
        configs_of({"configs": configs}, ["a.csv"])
