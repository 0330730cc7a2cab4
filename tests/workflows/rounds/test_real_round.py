"""A round replayed on the real cs.CL corpus, with the command and the authority under faketime."""

import json
import shutil
import subprocess
import sys

import pytest
from helpers.authority import faketime
from helpers.locked import public_line
from helpers.releases import DATA, needs_data, replace_in

import foreseal

pytestmark = [needs_data, pytest.mark.xdist_group("cs-cl"), pytest.mark.slow]


def test_2026h1_is_opened_frozen_closed_resolved_and_scored(cs_cl, tsa, keys, tmp_path):
    def at(moment, *arguments):
        command = [*faketime(moment), sys.executable, "-m", "foreseal", *arguments, "--json"]
        with tsa.at(moment):
            return json.loads(subprocess.check_output(command, cwd=tmp_path))

    def papers(pattern):
        return "--source", DATA / f"data/cs-cl/{pattern}.jsonl.gz"

    recipe, key = tmp_path / "recipe.toml", keys / "ed25519"
    signed = ["--key", key, *tsa.flags]
    shutil.copytree(DATA / "recipes/cs-cl/codebooks", tmp_path / "codebooks")
    recipe.write_text(
        (DATA / "recipes/cs-cl/recipe.toml").read_text()
        + f'\n[rounds.2026H1]\norganiser = "{public_line(key)}"\n'
    )
    replace_in(recipe, "until = 2026-07-01", "until = 2025-12-01")
    at("2025-12-16 09:00:00", "build", recipe, *papers("202[2-5]*"), "-o", "open")
    for team in ("momentum", "ewma"):
        foreseal.run(tmp_path / "open", team, tmp_path / f"{team}.jsonl", scope="round-2026H1")
        at(
            "2025-12-20 09:00:00",
            "freeze",
            "open",
            f"{team}.jsonl",
            "--team",
            team,
            "-o",
            team,
            *tsa.flags,
        )
    at(
        "2026-01-02 09:00:00",
        "close",
        "open",
        "momentum/public",
        "ewma/public",
        "-o",
        "roster",
        *signed,
    )
    june = ["--until", "2026-06-01", "--version", "2026.06", "--open", "2026H2", "-o", "june"]
    at("2026-06-16 09:00:00", "resolve", "open", *papers("202[56]*"), *june, *signed)
    july = ["--until", "2026-07-01", "--version", "2026.07", "--roster", "roster", "-o", "july"]
    built = at("2026-07-16 09:00:00", "resolve", "june", *papers("2026*"), *july, *signed)

    assert built["scopes"] == {
        "auxiliary": 63,
        "core": 240,
        "extended": 630,
        "round-2026H1": 63,
        "round-2026H2": 63,
    }
    answers = "references/answers.jsonl"
    assert (tmp_path / "july" / answers).read_bytes() == (cs_cl / answers).read_bytes()
    assert foreseal.verify(tmp_path / "july", trust=[tsa.root]).verdict == "ok"
    for team in ("momentum", "ewma"):
        report = foreseal.score(tmp_path / "july", tmp_path / team, trust=[tsa.root])
        assert (report.timing, report.results["forecast/trend"].scored) == ("prospective", 47)
