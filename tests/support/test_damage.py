"""Every parser, fed seeded damage: the outcome is a result or one of our errors, and nothing else."""

import gzip
import shutil
from contextlib import suppress

import pytest
from helpers.damage import damaged, survives
from helpers.formats import FORMATS, PAPERS, parquet
from helpers.releases import renew, reseal, tree, write_recipe, write_rows
from helpers.spreadsheets import CSV, SAME
from hypothesis import given
from hypothesis import strategies as st

import foreseal
from foreseal.builders.documents import Document
from foreseal.protocols.papers.corpus.memberships import ImportedLabels
from foreseal.protocols.papers.corpus.recipes import read_recipe
from foreseal.protocols.papers.sources.columns import Columns
from foreseal.protocols.papers.sources.formats import read_file
from foreseal.release.checksums import parse_sums
from foreseal.release.trust.signatures import parse_signers
from foreseal.support.dates import parse_time

pytestmark = [
    pytest.mark.filterwarnings("ignore::foreseal.support.errors.InputWarning"),
    pytest.mark.slow,
]

MONTHLY = parquet(
    [{"arxiv_id": "a", "month": "2024-02", "title": "T", "text": "## Abstract\nWords.\n# Next"}]
)
SOURCES = {name: write(PAPERS) for name, write in FORMATS.items()} | {"monthly": MONTHLY}
SOURCES |= {
    "gzip": gzip.compress(SOURCES["csv"], mtime=0),
    "utf-16": SOURCES["csv"].decode().encode("utf-16"),
}


@pytest.mark.parametrize("format", SOURCES)
def test_sources(format, tmp_path):
    path, columns = tmp_path / "source", Columns({})
    path.write_bytes(SOURCES[format])

    def read():
        for batch in read_file(path, path.name, columns):
            for number, row in batch.rows():
                try:
                    columns.read(row)
                except ValueError as error:
                    raise foreseal.InputError(f"{batch.place}{number}: {error}") from None

    survives(path, read, 400)


@pytest.mark.parametrize(
    "content",
    [CSV.encode(), SAME["numbers as strings"].encode(), SAME["json array"]],
    ids=["csv", "lines", "array"],
)
def test_submissions(content, pristine, tmp_path):
    (tmp_path / "sheet").write_bytes(content)
    survives(
        tmp_path / "sheet",
        lambda: foreseal.score(pristine, tmp_path / "sheet", allow_missing=True),
        300,
    )


@pytest.mark.parametrize("name", ["recipe.toml", "codebooks/tools.toml", "recipe.json"])
def test_recipes_and_codebooks(name, pristine, tmp_path):
    recipe = write_recipe(tmp_path, [], tail="[rounds.2024H2]\ndeadline = 2024-07-01T00:00:00Z\n")
    if name == "recipe.json":
        recipe = shutil.copyfile(pristine / name, tmp_path / name)
    survives(tmp_path / name, lambda: read_recipe(Document.read(recipe), "derived"), 300)


def test_labels(tmp_path):
    recipe = read_recipe(Document.read(write_recipe(tmp_path, [])), "asserted").recipe
    path = write_rows(
        tmp_path / "labels", [{"id": "2401.00001", "field": "fruit", "directions": ["fig"]}] * 2
    )
    survives(path, lambda: list(ImportedLabels.at(path).read(recipe)), 400)


def test_signers(keys, tmp_path):
    path = shutil.copyfile(keys / "signers", tmp_path / "signers")
    survives(path, lambda: parse_signers(path.read_text(errors="replace"), path), 400)


def test_checksum_files(pristine):
    for data in damaged((pristine / "SHA256SUMS").read_bytes(), 1000):
        hashes, findings = parse_sums(data)
        assert hashes or findings
        assert all(
            len(hash) == 64 and ".." not in name.split("/") and name[0] != "/"
            for name, hash in hashes.items()
        )


@given(st.text("0123456789-/.:+ TZpmFeb,\u0663", max_size=30))
def test_dates(spelling):
    with suppress(ValueError):
        assert 999 <= parse_time(spelling).year <= 3000


@pytest.mark.parametrize(
    "name",
    ["recipe.json", "dataset.json", "scopes.json", "questions.jsonl", "references/answers.jsonl", "corpora/tools.jsonl", "memberships/tools.jsonl", "codebooks/tools.json", "corpus_manifest.json", "croissant.json"],
)  # fmt: skip
def test_resealed_release_files(name, release, tmp_path):
    foreseal.run(release, "uniform", tmp_path / "s")
    verdicts = []
    for data in damaged((release / name).read_bytes(), 30):
        (release / name).write_bytes(data)
        (reseal if name in ("dataset.json", "corpus_manifest.json", "croissant.json") else renew)(
            release
        )
        verdicts.append(foreseal.verify(release).verdict)
        with suppress(foreseal.ForesealError):
            foreseal.score(release, tmp_path / "s")
        with suppress(foreseal.ForesealError):
            foreseal.run(release, "momentum", tmp_path / "other")
    assert verdicts.count("failed") > 15


def test_receipts_and_rosters(open_release, tsa, tmp_path):
    foreseal.freeze(
        open_release,
        open_release.parent / "forecast.jsonl",
        tmp_path / "receipt",
        team="red",
        **tsa.use,
    )
    foreseal.close(open_release, [tmp_path / "receipt"], tmp_path / "roster", **tsa.use)
    for name, genuine in tree(tmp_path).items():
        for data in damaged(genuine, 25) if not name.endswith((".pem", ".tsr")) else ():
            (tmp_path / name).write_bytes(data)
            with suppress(foreseal.IncompleteError):  # the damage made a newer format
                report = foreseal.verify_forecast(
                    tmp_path / "receipt",
                    release=open_release,
                    roster=tmp_path / "roster",
                    trust=[tsa.root],
                )
                assert (report.timing == "prospective") == (data == genuine)
        (tmp_path / name).write_bytes(genuine)
