"""A dataset's version and a corpus, as first written, must go on verifying and being used. All synthetic."""

import shutil

from helpers.corpus import days, document, found
from helpers.datasets import save
from helpers.releases import ROOT

import foreseal

VERSION = ROOT / "tests/frozen/version-format-1"
CORPUS = ROOT / "tests/frozen/documents-format-3"


def test_every_kind_of_value_keeps_its_hash():
    report = foreseal.verify(VERSION)
    assert (report.verdict, [each.name for each in report.checks][-2:]) == (
        "ok",
        ["tables", "lineage"],
    )


def test_a_version_can_be_continued(tmp_path):
    folder = shutil.copytree(VERSION, tmp_path / "next")
    assert foreseal.seal(folder, version="3").parent == foreseal.verify(VERSION).digest
    assert foreseal.verify(folder, parents=[VERSION])


def test_a_corpus_verifies_and_shows_each_cutoff_what_it_did():
    assert foreseal.verify(CORPUS).verdict == "ok"
    assert found(CORPUS, "2024-03-11") == days(1, 11) - {"d3"}
    assert found(CORPUS, "2024-03-12") == days(1, 12) - {"d3"} | {"late"}


def test_a_corpus_can_be_continued(tmp_path):
    save(tmp_path / "more.csv", [document("new", 20, "A report")])
    report = foreseal.resolve(
        CORPUS, tmp_path / "next", version="3", documents=[tmp_path / "more.csv"]
    )
    assert report.documents == 16 and foreseal.verify(tmp_path / "next")


def test_a_page_of_one_cutoff_verifies_word_for_word():
    assert foreseal.verify_page(ROOT / "tests/frozen/slice-page-format-3", release=CORPUS)
