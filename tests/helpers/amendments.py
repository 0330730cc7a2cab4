"""Amendments of the small synthetic releases, and a forger who edits them afterwards."""

import json
import shutil

import foreseal
from helpers.releases import edit_json, paper, read_rows, write_rows

SECRET = (
    "fruit fig, with a sentence so long and so peculiar that no other paper could have it: " * 2
)


def amend(release, output, version="2", reason="A mistake", **options):
    foreseal.amend(release, output, version=version, reason=reason, **options)
    return output


def mended_recipe(release, folder, change):
    """A copy of a release's `recipe.json`, changed."""
    folder.mkdir(parents=True, exist_ok=True)
    path = shutil.copyfile(release / "recipe.json", folder / "mended.json")
    edit_json(path, change)
    return path


def plum_counts_as_fig(recipe):
    recipe["attention"]["codebooks"][0]["directions"][3]["terms"].append("plum")


def record_path(release):
    parent = json.loads((release / "dataset.json").read_text())["parent"]
    return release / "lineage" / parent.removeprefix("sha256:") / "amendment.json"


def resolve_further(release, output, *papers, until="2025-02-01", version="3", **options):
    source = write_rows(
        output.with_suffix(".jsonl"),
        [paper(f"new{version}", f"{until[:4]}-01-15", "fruit"), *papers],
    )
    foreseal.resolve(release, output, sources=[source], until=until, version=version, **options)
    return output


def ids_in(release, field="fruit"):
    return {row["id"] for row in read_rows(release / f"corpora/{field}.jsonl")}
