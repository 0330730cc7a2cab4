"""llama.cpp and SmolLM2-135M on real cs.CL papers. This tests the plumbing, and no model's skill."""

import gzip
from pathlib import Path

from helpers.releases import DATA, SHORT, needs_data, read_rows, write_rows
from msgspec.structs import replace

import foreseal
from foreseal.models.embedding import nearest, open_embedder
from foreseal.protocols.papers.ideas.submissions import check_ideas
from foreseal.release.reader import open_release

pytest_plugins = ["llama"]
pytestmark = needs_data


def test_the_agent_searches_and_forecasts(model, cs_cl, tmp_path):
    options = {
        "model": model,
        "limit": 2 if SHORT else 6,
        "search_budget": 1,
        "allow_later_text": True,
    }
    report = foreseal.run(cs_cl, "agent", tmp_path / "s", **options)
    manifest = report.manifest
    print(
        f"\n{manifest.usage}\n{manifest.recency}\nmissing: {len(manifest.missing)} of {manifest.questions}"
    )
    transcripts = read_rows(tmp_path / "s.run/transcripts.jsonl")
    assert manifest.usage.served == ("smollm2",)
    assert any(each["retrieved"] for each in transcripts)
    assert all(
        paper["date"] < each["cutoff"] for each in transcripts for paper in each["retrieved"]
    )
    scored = foreseal.score(cs_cl, tmp_path / "s", allow_missing=True)
    assert scored.missing == 630 - manifest.questions + len(manifest.missing)
    again = foreseal.run(cs_cl, "agent", tmp_path / "s", **options)
    assert (again.paid_calls, again.manifest) == (0, manifest)


def test_the_model_labels_papers_for_a_build(model, tmp_path):
    with gzip.open(DATA / "data/cs-cl/2024H1.jsonl.gz") as file:
        (tmp_path / "papers").write_bytes(b"".join(file.readlines()[: 6 if SHORT else 20]))
    recipe, sources = DATA / "recipes/cs-cl/recipe.toml", [tmp_path / "papers"]
    report = foreseal.label(recipe, tmp_path / "labels", model=model, sources=sources)
    print(f"\n{report}")
    built = foreseal.build(
        recipe, tmp_path / "release", sources=sources, memberships=tmp_path / "labels"
    )
    assert built.records == report.rows > report.failed
    assert "model-labelled, by smollm2" in (tmp_path / "release/README.md").read_text()
    assert foreseal.verify(tmp_path / "release").verdict == "ok"


def test_restated_papers_are_found_among_their_targets(embedder_files, tmp_path):
    """The ideas are model-written, from 100 target papers drawn at random, and blind to the embedder."""
    foreseal.build(DATA / "recipes/cs-cl/ideas.toml", tmp_path / "release")
    release, ranks = open_release(tmp_path / "release"), []
    rows = read_rows(Path(__file__).with_name("restated_ideas.jsonl"))
    with open_embedder(None, None, None) as embedder:
        for topic in ["summarization", "translation"] if SHORT else release.recipe.fields:
            targets = set(release.answers[f"{topic}/forecast/ideas/2024-07"].targets)
            papers = [paper for paper in release.papers(topic) if paper.id in targets]
            pool = embedder.embed([paper.text for paper in papers])
            for row in (row for row in rows if row["topic"] == topic):
                [vector] = embedder.embed([idea.text for idea in check_ideas([row["idea"]])])
                ranks.append(
                    [papers[place].id for place, _ in nearest(vector, pool, len(pool))].index(
                        row["paper"]
                    )
                )
    print(
        f"\nof {len(ranks)} ideas, {sum(r < 10 for r in ranks)} in the top ten, {ranks.count(0)} first"
    )
    assert sum(rank < 10 for rank in ranks) >= 0.9 * len(ranks) > 0


def test_the_strategies_and_the_judge_run_on_real_episodes(model, embedder_files, tmp_path):
    """The topic is narrow, since this model reads only some hundred tokens a second."""
    (tmp_path / "topics.yaml").write_text("topics:\n- {id: lemmas, name: Lemmatization}\n")
    (tmp_path / "recipe.toml").write_text(
        '[dataset]\nname = "lemmas"\nversion = "1"\nlicense = "cc0-1.0"\n[corpus]\nfrom = 2023-11-01\nuntil = 2024-11-01\n'
        '[ideas]\ntopics = ["topics.yaml"]\nfirst_cutoff = "2024-06"\nlast_cutoff = "2024-07"\n'
    )
    release, writer = tmp_path / "release", replace(model, reply_tokens=400)
    foreseal.build(tmp_path / "recipe.toml", release, sources=[DATA / "data/cs-cl/202[34]*"])
    best = {}
    for name in (
        ["topic-trend"] if SHORT else ["direct", "retrieval", "summary", "topic-trend", "memory"]
    ):
        manifest = foreseal.run(
            release, name, tmp_path / name, model=writer, limit=1, allow_later_text=True
        ).manifest
        rows = read_rows(tmp_path / name)
        print(
            f"\n{name}: {manifest.usage.calls} calls, ideas {[len(row['ideas']) for row in rows]}, missing {len(manifest.missing)}"
        )
        assert manifest.usage.calls and manifest.recency.papers
        for row in rows:
            best.setdefault(row["id"], []).append(row["ideas"][0])
    submission = write_rows(
        tmp_path / "s", [{"id": id, "ideas": ideas} for id, ideas in best.items()]
    )
    judged = foreseal.judge(release, submission, tmp_path / "judgments", model=model)
    first, again = (
        foreseal.score(release, submission, judgments=[tmp_path / "judgments"], allow_missing=True)
        for _ in "12"
    )
    print(
        f"{judged.episodes} episodes, {judged.paid_calls} calls, {judged.null} null\n{first.results}"
    )
    assert judged.paid_calls > judged.null
    assert first == again
