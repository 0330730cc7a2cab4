"""The real cs.CL release after a resolved round: one paper is withdrawn and one term mended."""

import shutil
import subprocess
import sys

import pytest
from helpers.authority import faketime
from helpers.evaluator import assert_scores_agree
from helpers.locked import public_line
from helpers.releases import DATA, needs_data, read_rows, replace_in

import foreseal

pytestmark = [needs_data, pytest.mark.slow]
TEAMS = ("momentum", "ewma")


def test_the_child_verifies_and_the_old_receipts_have_both_scores(tsa, keys, tmp_path):
    def at(moment, *arguments):
        with tsa.at(moment):
            command = [*faketime(moment), sys.executable, "-m", "foreseal", *arguments, *tsa.flags]
            subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    recipe, trust = tmp_path / "recipe.toml", {"trust": [tsa.root]}
    key = keys / "ed25519"
    signed = {"key": key, **tsa.use}
    opened, resolved, amended = (tmp_path / name for name in ("open", "resolved", "amended"))
    shutil.copytree(DATA / "recipes/cs-cl/codebooks", tmp_path / "codebooks")
    recipe.write_text(
        (DATA / "recipes/cs-cl/recipe.toml").read_text()
        + f'\n[rounds.2026H1]\norganiser = "{public_line(key)}"\n'
    )
    replace_in(recipe, "until = 2026-07-01", "until = 2025-12-01")
    foreseal.build(recipe, opened, sources=[DATA / "data/cs-cl/202[2-5]*.jsonl.gz"])
    for team in TEAMS:
        foreseal.run(opened, team, tmp_path / f"{team}.jsonl", scope="round-2026H1")
        at("2025-12-20 09:00:00", "freeze", opened, f"{team}.jsonl", "--team", team, "-o", team)
    at("2026-01-02 09:00:00", "close", opened, *TEAMS, "--key", key, "-o", "roster")
    new = {"sources": [DATA / "data/cs-cl/202[56]*.jsonl.gz"], "until": "2026-07-01"}
    foreseal.resolve(opened, resolved, version="2", rosters=[tmp_path / "roster"], **new, **signed)

    paper = read_rows(resolved / "corpora/agents.jsonl")[-100]
    replace_in(tmp_path / "codebooks/agents.toml", '"multiagent"', '"multiagent", "debate"')
    foreseal.amend(
        resolved,
        amended,
        version="2.1",
        reason="Takedown",
        withdraw=[paper["id"]],
        recipe=recipe,
        **signed,
    )

    assert foreseal.verify(amended, **trust).verdict == "ok"
    texts = [paper[key][:60].encode() for key in ("title", "abstract")]
    for path in filter(lambda each: each.is_file(), amended.rglob("*")):
        assert not any(map(path.read_bytes().__contains__, texts)), path
    card = (amended / "README.md").read_text(encoding="utf-8")
    assert f"Papers withdrawn (1): {paper['id']}" in card
    assert "'debate' added" in card
    for team in TEAMS:
        first, now = (
            foreseal.score(each, tmp_path / team, **trust) for each in (resolved, amended)
        )
        assert (now.timing, now.results) == ("prospective", first.results)
        assert now.amended.results["forecast/trend"].scored == 47
        assert_scores_agree(amended, tmp_path / f"{team}.jsonl", "round-2026H1")
