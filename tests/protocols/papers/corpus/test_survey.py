"""`terms`: each kind of mistake in a codebook must be plain from its report."""

import re
from typing import get_args

import pytest
from helpers.releases import make_release, paper, read_rows, replace_in, write_recipe, write_rows
from helpers.surveys import FAULTS, write_faulty_recipe

import foreseal
from foreseal.protocols.papers.survey.remedies import ADVICE
from foreseal.protocols.papers.survey.report import Kind


def survey(folder, texts, terms='["apple"]', **settings):
    """The direction `apple` with other terms, over papers from before the first cutoff."""
    papers = [paper(f"p{n}", "2023-03-03", text) for n, text in enumerate(texts)]
    recipe = write_recipe(folder, papers, {"fruit": ["apple", "pear"]}, **settings)
    replace_in(folder / "codebooks/fruit.toml", '["apple"]', terms)
    report = foreseal.terms(recipe)
    return report, report.fields[0].directions[0]


def counts(phrases):
    return {each.text: each.papers for each in phrases}


def test_a_term_has_its_papers_its_own_and_its_words(tmp_path):
    texts = ["fruit, in Contrast. Contrast!"] * 3 + ["fruit contradiction clash", "contrast"]
    report, direction = survey(tmp_path, texts, '["contra*", "clash"]')
    star, clash = direction.terms
    assert (direction.papers, star.papers, star.alone, clash.papers, clash.alone) == (4, 4, 3, 1, 0)
    assert counts(star.words) == {"contrast": 3, "contradiction": 1}
    assert (star.samples[0].match, star.samples[0].after) == ("Contrast", ". Contrast!")
    assert (
        'fruit/apple: "contra*" stands for unlike words: contrast (3), contradiction (1)'
        in report.warnings
    )


def test_another_sense_of_a_term_is_told_by_the_company_that_it_lacks(tmp_path):
    texts = ["fruit: a scaling law of pear"] * 12 + ["fruit: the case law of a court"] * 12
    report, _ = survey(tmp_path, texts, '["law", "court"]')
    assert report.warnings[0].startswith(
        'fruit/apple: "law" may have another sense in scaling law (12),'
    )


def test_forms_of_one_word_raise_no_warning(tmp_path):
    report, _ = survey(
        tmp_path, ["fruit pear distillation", "fruit distilled", "fruit distills"], '["distill*"]'
    )
    assert report.warnings == ()


def test_a_terms_company_shows_and_a_not_term_counts_what_it_keeps_out(tmp_path):
    texts = ["fruit: a scaling law of it"] * 3 + ["fruit and the law", "fruit scaling lawns"]
    _, direction = survey(tmp_path / "a", texts, '["law"]')
    assert counts(direction.terms[0].phrases) == {"scaling law": 3}
    report, direction = survey(
        tmp_path / "b", texts, '["law"]\nnot_terms = ["scaling law*", "xyz"]'
    )
    assert (direction.papers, [each.papers for each in direction.not_terms]) == (1, [3, 0])
    assert 'fruit/apple: the not-term "xyz" keeps no paper out' in report.warnings


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("halucination", "hallucination"),
        ("halucinat*", "hallucinat*"),
        ("hallucenation", "hallucination"),
        ("grpahs", "graphs"),
        ("chatbt", "chatbot"),
        ("grapphs", "graphs"),
        ("knowledge grephs", "knowledge graphs"),
        ("knowlege graphs", "knowledge graphs"),
        ("knowledge graph", "knowledge graphs"),
        ("multiagent", "multi agent"),
        ("chat bot", "chatbot"),
        ("Erdős", r"Erd\H{o}s"),
    ],
)
def test_a_dead_term_gets_the_nearest_spelling(typed, meant, tmp_path):
    text = r"fruit hallucination, knowledge graphs, multi-agent chatbot of Erd\H{o}s"
    report, direction = survey(tmp_path, [text], f'["{typed}"]')
    assert counts([direction.terms[0].nearest]) == {meant: 1}
    assert "fruit/apple: it has no paper" in report.warnings
    assert any(f"{meant} (1)" in each for each in report.warnings)


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("grpo", "grow gpo gr po"),
        ("rlvr", "lavr rvr"),
        ("grpo loss", "gpo loss"),
        ("grpo*", "growing groups"),
        ("mcts", "mct"),
        ("RLAIF", "rlafi"),
        ("gpt4o", "gpt4 gpt40"),
        ("qlora", "lora"),
        ("dllms", "dlms"),
        ("claude", "clause"),
        ("pixtral", "mixtral"),
        ("nemotron", "emotion"),
        ("graphrag", "graphsage"),
        ("deep research", "deep search"),
        ("crosscoder*", "crosscodeeval"),
        ("coding agent*", "coding, and coping agents"),
    ],
)
def test_an_unrelated_word_is_not_offered_as_a_spelling(typed, written, tmp_path):
    report, direction = survey(tmp_path, [f"fruit pear apple {written}"], f'["apple", "{typed}"]')
    assert direction.terms[1].nearest is None
    (concern,) = report.concerns
    assert (concern.kind, concern.text) == ("unseen", f'"{typed}" brings no paper')
    assert "may just be newer than the text that was read" in concern.remedy


def test_two_swapped_letters_are_a_likelier_slip_than_one_too_many(tmp_path):
    _, direction = survey(tmp_path, ["fruit weighing", "fruit weighting"], '["weighitng"]')
    assert counts([direction.terms[0].nearest]) == {"weighting": 1}


def test_a_slip_that_a_few_papers_make_too_is_still_mended(tmp_path):
    texts = ["fruit knowledge graphs"] * 20 + ["fruit knowlege"]
    _, direction = survey(tmp_path, texts, '["knowlege graphs"]')
    assert counts([direction.terms[0].nearest]) == {"knowledge graphs": 20}


def test_each_kind_of_concern_has_its_place_and_its_remedy(cli, tmp_path):
    recipe = write_faulty_recipe(tmp_path)
    report = cli("terms", recipe, "--json").json
    concerns = report["concerns"]
    assert [(each["kind"], each["anchor"]) for each in concerns] == FAULTS
    assert {kind for kind, _ in FAULTS} == set(get_args(Kind)) == set(ADVICE)
    assert report["warnings"] == [f"{each['owner']}: {each['text']}" for each in concerns]
    shown = " ".join(cli("terms", recipe).out.split())
    for each in concerns:
        after = shown.partition(f"{each['owner']}: {each['text']}")[2]
        assert after.partition("What to do: ")[2].startswith(each["remedy"])
        assert shown.count(each["remedy"]) == 1


def test_reading_past_the_cutoff_is_warned_of_once_with_its_remedy(cli, tmp_path):
    recipe = write_faulty_recipe(tmp_path)
    shown = cli("terms", recipe, "--until", "2025-01-01", "-o", tmp_path / "page.html").out
    for text in (" ".join(shown.split()), (tmp_path / "page.html").read_text(encoding="utf-8")):
        assert text.count("can fit the outcome; leave out --until") == 1
        assert text.count("fruit/plum: it has no paper") == 1


@pytest.mark.parametrize("typed", ["Schrödinger", "Schrödinger bridge*"])
def test_a_live_term_shows_the_accents_that_it_misses(typed, tmp_path):
    names = ["Schrödinger", "Schrodinger", r"Schr\"odinger", r"Schr\"{o}dinger", r"Schr{\"o}dinger"]
    _, direction = survey(tmp_path, [f"fruit {name} bridges" for name in names], f'["{typed}"]')
    missed = {text.split()[0]: n for text, n in counts(direction.terms[0].missed).items()}
    assert missed == {"schrodinger": 1, r"Schr\"odinger": 1, r"Schr{\"o}dinger": 2}


def test_a_not_term_shows_the_accents_that_it_misses(tmp_path):
    texts = ["fruit apple pear", "fruit apple Gödel", "fruit apple Godel"]
    report, _ = survey(tmp_path, texts, '["apple"]\nnot_terms = ["Gödel"]')
    assert report.warnings == ('fruit/apple: the not-term "Gödel" misses the spellings godel (1)',)


def test_overlaps_and_what_no_direction_covers(tmp_path):
    papers = [paper(f"a{n}", "2023-03-03", "fruit pear" + " apple" * (n < 12)) for n in range(20)]
    papers += [
        paper(f"b{n}", "2023-03-03", "fruit", title="A study of passion juice") for n in range(3)
    ]
    report = foreseal.terms(write_recipe(tmp_path, papers), fields=["fruit"])
    (field,) = report.fields
    assert "fruit/apple: 100% of its papers are in pear too" in report.warnings
    assert (field.uncovered, counts(field.phrases)) == (3, {"passion juice": 3})
    assert {each.id for each in field.samples} == {"b0", "b1", "b2"}


def test_nothing_from_the_first_cutoff_on_is_read_unless_asked(tmp_path):
    papers = [
        paper("early", "2023-12-31", "fruit apple"),
        paper("revised", "2023-06-01", "fruit pear hindsight", text_date="2024-01-01"),
        paper("late", "2024-01-01", "fruit pear hindsight"),
    ]
    report = foreseal.terms(recipe := write_recipe(tmp_path, papers))
    assert (report.papers, report.revised, "hindsight" in repr(report)) == (1, 1, False)
    report = foreseal.terms(recipe, until="2025-01-01")
    assert (report.papers, "can fit the outcome" in report.warnings[0]) == (3, True)


def test_the_counts_are_those_of_a_build(tmp_path):
    release = make_release(tmp_path, books={"fruit": {"not_terms": ["axe"]}})
    for field in foreseal.terms(tmp_path / "inputs/recipe.toml", until="2025-01-01").fields:
        rows = read_rows(release / f"memberships/{field.id}.jsonl")
        assert field.papers == len(read_rows(release / f"corpora/{field.id}.jsonl")) > 0
        for each in field.directions:
            assert each.papers == sum(each.id in row["directions"] for row in rows)


def test_an_edited_codebook_reads_no_source_and_an_edited_source_is_read(tmp_path, monkeypatch):
    survey(tmp_path, ["fruit apple"])
    replace_in(tmp_path / "codebooks/fruit.toml", '["pear"]', '["apple"]')
    with monkeypatch.context() as patch:
        patch.delattr("foreseal.protocols.papers.survey.reading.fill")
        assert foreseal.terms(tmp_path / "recipe.toml").fields[0].directions[1].papers == 1
    write_rows(tmp_path / "papers.jsonl", [paper(id, "2023-03-03", "fruit") for id in "ab"])
    assert foreseal.terms(tmp_path / "recipe.toml").papers == 2


def test_the_page_keeps_text_as_text_and_replaces_only_itself(cli, tmp_path):
    survey(tmp_path, ["fruit apple <script>x</script>", "fruit <img src=x>"])
    for _ in range(2):
        shown = cli("terms", tmp_path / "recipe.toml", "-o", tmp_path / "page.html")
    assert re.search(r"pear +0 +0  NO PAPER", shown.out)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<mark>apple</mark> &lt;script&gt;" in page
    assert not re.search("<script|<img|https?:", page)
    assert cli("terms", tmp_path / "recipe.toml", "-o", tmp_path / "papers.jsonl").code == 2
    assert "did you mean 'fruit'" in cli("terms", tmp_path / "recipe.toml", "--field", "frut").err


def test_topics_are_surveyed_too(ideas_release, cli):
    report = cli("terms", ideas_release / "recipe.json", "--source", ideas_release, "--json").json
    assert (report["until"], [each["papers"] for each in report["fields"]]) == (
        "2024-07-01",
        [27, 27],
    )
