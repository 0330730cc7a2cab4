"""A round that fixes its judge counts no other judgments, and `judge` pays for no others."""

import shutil

import pytest
from helpers.ideas import write_ideas_recipe
from helpers.releases import edit_json, reseal, write_rows

import foreseal

SCOPE = "round-2024-08"


@pytest.fixture
def judge(ideas_server, keys, tmp_path):
    key = (keys / "ed25519.pub").read_text().strip()
    rules = f'judge = "asked-1"\nembedder = "words"\njudge_key = "{key}"\njudge_settings = {{reply_tokens = 99}}'
    foreseal.build(
        write_ideas_recipe(tmp_path, tail=f"[rounds.2024-08]\n{rules}"), tmp_path / "release"
    )
    write_rows(
        tmp_path / "s", [{"id": "fruit/forecast/ideas/2024-08", "ideas": [{"title": "k9x0=333"}]}]
    )

    def run(settings=None, key="ed25519", scope=SCOPE, **options):
        options |= {
            "model": ideas_server.model(**settings or {}),
            "key": key and keys / key,
            "scope": scope,
        }
        return foreseal.judge(
            tmp_path / "release",
            tmp_path / "s",
            tmp_path / "j",
            embedder="words",
            controls=False,
            **options,
        )

    return run


def standing(folder, **options):
    report = foreseal.score(
        folder / "release",
        folder / "s",
        judgments=[folder / "j"],
        scope=SCOPE,
        allow_missing=True,
        **options,
    )
    return report.judges[0].self_judged, report.judges[0].warnings


def test_the_rounds_settings_are_the_default_and_its_key_needs_no_list(judge, tmp_path):
    assert judge().manifest.settings["reply_tokens"] == 99
    assert standing(tmp_path) == (False, ())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"key": None}, "pass it as --key"),
        ({"key": "ecdsa"}, "pass it as --key"),
        ({"settings": {"reply_tokens": 5}}, "fixed its judge's settings as"),
        ({"overrides": ["top_k=1"]}, "none may be overridden"),
    ],
)
def test_another_judge_is_refused_before_any_call(options, words, judge, ideas_server):
    with pytest.raises(foreseal.InputError, match=words):
        judge(**options)
    assert not ideas_server.requests


def test_another_scope_may_have_any_judge(judge):
    assert judge(key=None, scope="extended").digest


def test_no_listed_key_stands_in_and_other_prompts_do_not_count(judge, keys, tmp_path):
    judge()
    shutil.rmtree(tmp_path / "j/attestations")
    edit_json(
        tmp_path / "j/judgments.json", lambda manifest: manifest["prompts"].update(match="0" * 64)
    )
    reseal(tmp_path / "j")
    foreseal.sign(tmp_path / "j", key=keys / "ecdsa")
    self_judged, (warning,) = standing(tmp_path, signers=keys / "signers")
    assert self_judged and "fixed other prompts" in warning
