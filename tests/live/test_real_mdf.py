"""Every stage with SmolLM2-135M on real cs.CL papers. This tests the plumbing, and no model's skill."""

import json

from helpers.releases import DATA, ROOT, SHORT, needs_data, read_rows
from msgspec.structs import replace

import foreseal

pytest_plugins = ["llama"]
pytestmark = needs_data

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_whole_pipeline_runs_on_real_papers(model, embedder_files, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    if SHORT:
        monkeypatch.setattr("foreseal.protocols.papers.ideas.mdf.inference.SAMPLES", 8)
    (tmp_path / "recipe.toml").write_text(
        f'[dataset]\nname = "cs-cl"\nversion = "1"\nlicense = "cc0-1.0"\n[corpus]\nfrom = 2024-0{4 if SHORT else 1}-01\nuntil = 2024-11-01\n'
        f'[ideas]\ntopics = [{json.dumps(str(DATA / "recipes/cs-cl/codebooks/summarization.toml"))}]\nfirst_cutoff = "2024-06"\nlast_cutoff = "2024-07"\n'
    )
    release, work, checkpoint = (tmp_path / name for name in ("release", "work", "checkpoint"))
    foreseal.build(tmp_path / "recipe.toml", release, sources=[DATA / "data/cs-cl/2024*"])
    teacher = replace(model, reply_tokens=250)

    def shown(report):
        print(f"\n{report}")
        return report

    shown(
        foreseal.mdf_labels(
            release,
            work,
            until="2024-07-01",
            model=teacher,
            per_month=3 if SHORT else 6,
            allow_later_text=True,
        )
    )
    rubrics = shown(foreseal.mdf_rubrics(release, work, model=teacher, samples=1 if SHORT else 3))
    prior = shown(foreseal.mdf_prior(release, work, base=BASE, epochs=1 if SHORT else 3))
    assert prior.results["loss_after"] < prior.results["loss_before"]
    few = {"steps": 2, "generations": 2} if SHORT else {"steps": 4}
    trained = shown(
        foreseal.mdf_realization(
            release, work, model=teacher, gates_only=not rubrics.results["valid"], **few
        )
    )
    assert trained.results["ideas"] == (4 if SHORT else 32)
    assert trained.results["groups_with_signal"] or "learned nothing" in trained.warnings[-1]
    assert str(shown(foreseal.mdf_seal(release, work, checkpoint)).last_paper) < "2024-07-01"
    manifest = (checkpoint / "manifest.json").read_text()
    assert len(json.loads(manifest)["base"]["revision"]) == 40
    assert str(ROOT) not in manifest + (checkpoint / "prior/adapter_config.json").read_text()

    foreseal.run(
        release,
        "mdf",
        ideas := tmp_path / "ideas",
        checkpoint=checkpoint,
        from_cutoff="2024-07-01",
        allow_later_text=True,
    )
    [drafts] = (row["calls"] for row in read_rows(tmp_path / "ideas.run/transcripts.jsonl"))
    print(
        f"of {len(drafts)} samples, {sum(len(d['replies']) > 1 for d in drafts)} gave a triple and {sum(bool(d['idea']) for d in drafts)} an idea"
    )
    assert all(idea["key_terms"] for idea in read_rows(ideas)[0]["ideas"])
    judged = foreseal.judge(release, ideas, tmp_path / "judgments", model=model, controls=False)
    assert judged.paid_calls > judged.null
    print(
        foreseal.score(
            release, ideas, judgments=[tmp_path / "judgments"], allow_missing=True
        ).results
    )
