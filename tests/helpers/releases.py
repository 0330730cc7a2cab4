"""Small synthetic inputs, and the means of a careful forger."""

import hashlib
import json
import os
import re
import zipfile
from pathlib import Path

import pytest

import foreseal
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.checksums import format_sums
from foreseal.release.reader import open_release
from foreseal.release.row_digests import line_of, row_digest
from foreseal.release.undoing import Material, undo
from foreseal.support.atomic import write_files

ROOT = Path(__file__).parents[2]
SHORT = bool(os.environ.get("SHORT"))
DATA = Path(os.environ.get("FORESEAL_TEST_DATA", ROOT.parent / "shared")).resolve()
needs_data = pytest.mark.skipif(
    not (DATA / "data").is_dir(), reason="the real data is absent; set FORESEAL_TEST_DATA"
)

FIELDS = {"fruit": ["apple", "pear", "plum", "fig"], "tools": ["saw", "axe"]}


def paper(id, date, text, **more):
    return {"id": id, "date": date, "title": "A study", "abstract": text, **more}


# What a round needs unless it is synthetic. The key is a public half that nobody holds.
ORGANISED = f'organiser = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{"A" * 43}"\n'


def some_papers(years=(2022, 2023, 2024)):
    """A few papers in every half-year, some in both fields and some without a direction."""
    texts = ["fruit apple", "fruit pear plum", "fruit fig", "tools saw", "tools axe fruit apple"]
    texts += ["fruit", "tools saw axe", "fruit plum", "nothing", "fruit pear tools axe"]
    return [
        paper(
            f"{year % 100}{month:02}.{number:05}",
            f"{year}-{month:02}-{1 + number * 5:02}",
            texts[(year * month + number * number + month // 4) % len(texts)],
        )
        for year in years
        for month in range(1, 13)
        for number in range(5)
    ]


def toml(table):
    return "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items()
    )


def write_rows(path, rows):
    lines = (json.dumps(row, separators=(",", ":"), ensure_ascii=False) + "\n" for row in rows)
    path.write_bytes("".join(lines).encode())
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def by_hand(tail):
    """Its rounds without a time-lock, unless they say when they reveal."""
    tables = re.split(r"(?m)^(?=\[)", tail)
    return "".join(
        each.rstrip("\n") + "\nreveals = false\n"
        if each.startswith("[rounds.") and not re.search("reveals|chain", each)
        else each
        for each in tables
    )


def write_recipe(folder, papers=None, fields=FIELDS, books=None, tail="", **tables):
    """A recipe whose terms are the ids of its fields and directions."""
    (folder / "codebooks").mkdir(parents=True)
    for field, directions in fields.items():
        head = {"id": field, "name": field.title(), "terms": [field]} | (books or {}).get(field, {})
        text = toml(head) + "".join(
            "\n[[directions]]\n"
            + toml({"id": id, "name": id.title(), "scope": f"On {id}.", "terms": [id]})
            for id in directions
        )
        (folder / "codebooks" / f"{field}.toml").write_text(text, encoding="utf-8")
    write_rows(folder / "papers.jsonl", some_papers() if papers is None else papers)
    defaults = {
        "dataset": {"name": "test", "version": "1", "license": "cc0-1.0", "synthetic": True},
        "corpus": {"sources": ["papers.jsonl"], "from": "2022-07-01", "until": "2025-01-01"},
        "attention": {
            "codebooks": ["codebooks/*.toml"],
            "periods": ["2024H1", "2024H2"],
            "tasks": ["trend", "comparison", "shares"],
        },
    }
    text = "".join(
        f"[{name}]\n{toml(table | tables.get(name, {}))}\n" for name, table in defaults.items()
    )
    (folder / "recipe.toml").write_text(text + by_hand(tail), encoding="utf-8")
    return folder / "recipe.toml"


def make_release(folder, papers=None, **settings):
    foreseal.build(write_recipe(folder / "inputs", papers, **settings), folder / "release")
    return folder / "release"


def make_open_release(folder, round="", **settings):
    """The round lies so far ahead that it is open whenever the tests run."""
    return make_release(
        folder,
        some_papers(range(2097, 2100)),
        corpus={"from": "2097-01-01", "until": "2098-12-01"},
        attention={"periods": ["2098H1", "2098H2", "2099H1"]},
        tail=f"[rounds.2099H1]\n{round}",
        **settings,
    )


def edit_rows(path, change):
    rows = read_rows(path)
    change(rows)
    write_rows(path, rows)


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document, indent=2) + "\n")


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def reseal(root):
    """As a forger would, so a page's archive is made again too."""
    if (root / "page.zip").exists():
        (root / "page.zip").unlink()
        names = [*renew_sums(root), "SHA256SUMS"]
        with zipfile.ZipFile(root / "page.zip", "w") as archive:
            for name in names:
                archive.write(root / name, name)
    renew_sums(root)


def renew_sums(root):
    names = sorted(p.relative_to(root).as_posix() for p in root.rglob("*") if p.is_file())
    kept = [name for name in names if name != "SHA256SUMS" and not name.startswith("attestations/")]
    (root / "SHA256SUMS").write_text("".join(f"{sha256(root / name)}  {name}\n" for name in kept))
    return kept


def renew(root):
    """Renew every checksum and count, so that only a derivation can tell."""

    def recount(manifest):
        for entry in manifest["corpora"]:
            data = (root / entry["path"]).read_bytes()
            entry.update(
                records=data.count(b"\n"), bytes=len(data), sha256=sha256(root / entry["path"])
            )

    def rehash(dataset):
        dataset["files"] = {n: sha256(root / n) for n in dataset["files"] if (root / n).exists()}
        for name in filter(dataset["files"].__contains__, dataset.get("row_digests", ())):
            with (root / name).open("rb") as rows:
                dataset["row_digests"][name] = row_digest(map(line_of, rows))

    def restate(croissant):
        croissant["distribution"] = [
            each | {"sha256": sha256(root / each["@id"])} if "sha256" in each else each
            for each in croissant["distribution"]
            if "sha256" not in each or (root / each["@id"]).exists()
        ]

    if (root / "corpus_manifest.json").exists():
        edit_json(root / "corpus_manifest.json", recount)
    edit_json(root / "croissant.json", restate)
    if (root / "dataset.json").exists():
        edit_json(root / "dataset.json", rehash)
    reseal(root)


def faults(report):
    return {(finding.code, finding.path) for finding in report.findings}


def tree(root):
    return {p.relative_to(root).as_posix(): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def all_papers(folder, *sources, **options):
    """Every paper of some sources, through a build whose one field takes them all."""
    recipe = write_recipe(
        folder,
        [],
        {"all": ["x", "y"]},
        {"all": {"terms": [f"{c}*" for c in "aeiost"]}},
        corpus={"from": "1991-01-01", "until": "2026-12-01"},
    )
    foreseal.build(recipe, folder / "out", sources=sources, **options)
    return read_rows(folder / "out/corpora/all.jsonl")


def unfold(root):
    """Keep the parent as whole copies, so that a forger can edit the release without losing it."""
    release = open_release(root)
    record = root / layout.undo(release.dataset.parent)
    _, material = undo(release, Material.of(release))
    parent = next(ancestors(release))
    files = {name: b"".join(lines) for name, lines in material.lines.items()}
    write_files(record.parent, files | {"SHA256SUMS": format_sums(parent.sealed.hashes)})
    record.unlink()
    reseal(root)
    return root
