import re
import tomllib
from importlib import import_module

import pytest
from helpers.agents import mock_model, search_then_answer
from helpers.corpus import document, make_corpus_release, news
from helpers.questions import make_questions_release
from helpers.releases import ROOT, make_release, needs_data, read_rows

import foreseal

inspect_ai = pytest.importorskip("inspect_ai")

SAW = "tools/forecast/trend/2024H1/saw"
ONE = {"where": {"id": SAW}}


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Run the task that the package's entry point names, with a scripted mock as the model."""
    for name in "XDG_DATA_HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    module = import_module(project["entry-points"]["inspect_ai"]["foreseal"])

    def run(release, reply=search_then_answer, epochs=None, **options):
        (log,) = inspect_ai.eval(
            module.forecast(str(release), **options),
            model=mock_model(reply),
            epochs=epochs,
            log_dir=str(tmp_path / "logs"),
            display="none",
        )
        assert log.status == "success", log.error
        return log

    return run


def assert_same_numbers(log, report):
    ours = {
        f"{task}/{name}": getattr(result, name)
        for task, result in report.results.items()
        for name in result.intervals
    }
    theirs = {name: each.value for name, each in log.results.scores[0].metrics.items()}
    assert ours and theirs == pytest.approx(ours, abs=1e-12)


def assert_nothing_from_the_cutoff_on(log, release):
    cutoffs = {row["id"]: row["cutoff"] for row in read_rows(release / "questions.jsonl")}
    for sample in log.samples:
        results = "\n".join(each.text for each in sample.messages if each.role == "tool")
        assert max(re.findall(r"^- (\S+):", results, re.MULTILINE)) < cutoffs[sample.id]
        assert not sample.target


@pytest.mark.slow
def test_score_gives_inspects_numbers_on_attention(evaluate, pristine, cli, tmp_path):
    def reply(messages, tools):
        is_silent = "Pear: On" in messages[0].text and "higher" in messages[0].text
        return "No idea." if is_silent and not tools else search_then_answer(messages, tools)

    log = evaluate(pristine, reply, search_budget=1, period="2024H1")
    assert_nothing_from_the_cutoff_on(log, pristine)
    report = cli("collect", pristine, log.location, "-o", tmp_path / "s", "--json").json
    assert (report["forecasts"], len(report["missing"]), report["searches"]) == (16, 2, 18)
    scored = foreseal.score(pristine, tmp_path / "s", period="2024H1", allow_missing=True)
    assert_same_numbers(log, scored)


@pytest.mark.slow
def test_score_gives_inspects_numbers_on_questions(evaluate, tmp_path):
    release = make_questions_release(tmp_path)
    log = evaluate(release, scope="dev")
    assert not any(word in each.input for each in log.samples for word in ("north", "search"))
    foreseal.collect(release, log.location, tmp_path / "s")
    assert_same_numbers(log, foreseal.score(release, tmp_path / "s", scope="dev"))


def test_a_model_that_never_stops_searching_comes_to_an_end(evaluate, pristine, tmp_path):
    log = evaluate(pristine, lambda messages, tools: {"query": "saw"}, search_budget=2, **ONE)
    assert sum(each.text.count("Searches left") for each in log.samples[0].messages) == 2
    with pytest.raises(foreseal.InputError, match="no valid forecast"):
        foreseal.collect(pristine, log.location, tmp_path / "s")


def test_a_bad_reply_is_corrected_and_an_epoch_is_chosen(
    evaluate, pristine, open_release, tmp_path
):
    def reply(messages, tools):
        return '{"p_gain": 0.7}' if "percentage" in messages[-1].text else '{"p_gain": 70}'

    log = evaluate(pristine, reply, epochs=2, **ONE).location
    foreseal.collect(pristine, log, tmp_path / "s", epoch=2)
    assert read_rows(tmp_path / "s") == [{"id": SAW, "p_gain": 0.7, "forecaster": "mockllm/model"}]
    for release, path, message in [
        (pristine, log, "--epoch, from 1 to 2"),
        (open_release, log, "another release"),
        (pristine, tmp_path / "s", "cannot read this as a log"),
    ]:
        with pytest.raises(foreseal.InputError, match=message):
            foreseal.collect(release, path, tmp_path / "other")


def test_an_open_round_yields_a_submission_and_no_score(evaluate, open_release, tmp_path):
    log = evaluate(open_release, scope="round-2099H1", search_budget=0)
    assert log.results.scores[0].scored_samples == 0
    foreseal.collect(open_release, log.location, tmp_path / "s")
    assert foreseal.check(open_release, tmp_path / "s")


@pytest.mark.slow
@needs_data
def test_score_gives_inspects_numbers_on_real_questions(evaluate, cs_cl, tmp_path):
    part = {"field": ["code", "translation"], "period": ["2024H1", "2025H2"]}
    log = evaluate(cs_cl, search_budget=1, allow_later_text=True, **part)
    assert_nothing_from_the_cutoff_on(log, cs_cl)
    assert foreseal.collect(cs_cl, log.location, tmp_path / "s").forecasts == 32
    assert_same_numbers(log, foreseal.score(cs_cl, tmp_path / "s", **part))


def test_undated_text_is_refused_or_recorded(evaluate, tmp_path):
    release = make_release(tmp_path, dataset={"synthetic": False})
    with pytest.raises(foreseal.InputError, match="--allow-later-text"):
        evaluate(release, **ONE)
    log = evaluate(release, allow_later_text=True, **ONE)
    foreseal.collect(release, log.location, tmp_path / "s")
    assert read_rows(tmp_path / "s")[0]["later_text"] is True


def test_a_model_searches_and_opens_the_documents_of_a_question_set(evaluate, tmp_path):
    long = document("long", 3, "harvest " * 4000 + "THE END")
    release = make_corpus_release(tmp_path, [*news(), long])
    asks = [
        {"document_id": "long"},
        {"query": "harvest", "end_date": "2999-01-01"},
        {"document_id": "long"},
        {"document_id": "long", "offset": 20_000},
        {"document_id": "d20"},
    ]

    def reply(messages, tools):
        turn = sum(each.role == "tool" for each in messages)
        return asks[turn] if turn < len(asks) else '{"p": 0.75}'

    log = evaluate(release, reply, where={"id": "rain-10"}, search_budget=2)
    [sample] = log.samples
    unfound, found, start, end, later = (each for each in sample.messages if each.role == "tool")
    assert "documents that were published before 2024-03-10" in sample.messages[0].text
    assert max(re.findall(r"2024-03-\d\d", found.text)) < "2024-03-10"
    assert start.text.endswith("It goes on at the offset 20000.") and len(start.text) > 20_000
    assert end.text.endswith("THE END")
    assert unfound.error and later.error
    assert foreseal.collect(release, log.location, tmp_path / "s").searches == 1
