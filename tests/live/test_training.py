"""The real trainers on a toy model, which starts out writing sharp and dull ideas equally often."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date
from random import Random
from statistics import fmean

import pytest
import torch
from helpers.model_server import Server
from helpers.releases import read_rows, replace_in
from helpers.training import teach
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

import foreseal
from foreseal.protocols.papers.ideas.mdf import prior, realization
from foreseal.protocols.papers.ideas.mdf.checkpoint import Checkpoint
from foreseal.protocols.papers.ideas.mdf.stages import Workspace
from foreseal.protocols.papers.ideas.mdf.weights import Policies
from foreseal.protocols.papers.ideas.mdf.wording import idea_text, prior_chat
from foreseal.protocols.papers.ideas.records import Idea

TEMPLATE = "{% for m in messages %}<{{ m.role }}>{{ m.content }}<end>{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}"
IDEAS = [
    idea_text(Idea(f"A {word} plan", "k1x0", "extend", ("term",))) for word in ("sharp", "dull")
]
GRPO = {"steps": 16, "rate": 5e-4}


def make_toy(work, folder):
    """It learns the two forms, but not that the labels' gap is always the same."""
    triples = [
        f"Base: word1\nOperator: extend\nGap: {gap} flaws" for gap in ("common", "rare", "odd")
    ]
    forms = [
        ([chat for chat, _ in prior.examples(work)], triples),
        ([each.chat for each in realization.examples(work, False)], IDEAS),
    ]
    texts = [turn["content"] for chats, _ in forms for chat in chats for turn in chat] + (
        IDEAS + triples
    ) * 9
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(
        texts, 700, special_tokens=["<end>", "<user>", "<assistant>"], show_progress=False
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token="<end>", chat_template=TEMPLATE
    )
    torch.manual_seed(0)
    shape = {
        "hidden_size": 64,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    model = LlamaForCausalLM(
        LlamaConfig(vocab_size=len(tokenizer), eos_token_id=0, initializer_range=0.15, **shape)
    )
    optimizer, random = torch.optim.Adam(model.parameters(), 5e-3), Random(0)
    for _ in range(200):
        for chats, replies in forms:
            prompt = tokenizer.apply_chat_template(
                random.choice(chats), add_generation_prompt=True, return_dict=False
            )
            for said in (tokenizer.encode(f"{reply}<end>") for reply in replies):
                model(
                    torch.tensor([prompt + said]),
                    labels=torch.tensor([[-100] * len(prompt) + said]),
                ).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


@pytest.fixture(scope="module")
def home(ideas_release, tmp_path_factory):
    """A training folder that lacks only its realization, and the server that taught it."""
    folder = tmp_path_factory.mktemp("training")
    with Server().running() as server, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("foreseal.models.server.PAUSES", (0, 0))
        server.judging = {"model": server.model(), "embedder": "words"}
        teach(ideas_release, "work", server, per_month=1)
        make_toy(Workspace(ideas_release, "work"), "toy")
        server.prior = foreseal.mdf_prior(ideas_release, "work", base="toy", rate=2e-3)
        yield folder, server


@pytest.fixture(scope="module")
def trained(home, ideas_release):
    folder, server = home
    work = shutil.copytree(folder / "work", folder / "whole")
    report = foreseal.mdf_realization(ideas_release, work, model=server.model(), **GRPO)
    foreseal.mdf_seal(ideas_release, work, folder / "checkpoint")
    return report, folder / "checkpoint"


def test_the_priors_held_out_loss_falls(home):
    results = home[1].prior.results
    assert results["loss_after"] < results["loss_before"]


def test_grpo_raises_the_reward_of_a_scripted_judge(trained):
    report, checkpoint = trained
    rewards = report.results["reward_by_step"]
    print(f"\n{report.results}")
    assert fmean(rewards[-6:]) > 0.85 > 0.7 > fmean(rewards[:2])
    assert report.warnings == ()
    assert any(row["utility"] > 0 for row in read_rows(checkpoint / "memory.jsonl"))


def test_an_outage_in_training_resumes_to_the_same_weights(
    home, trained, ideas_release, monkeypatch
):
    folder, server = home
    work, steps, outcome = (
        shutil.copytree(folder / "work", folder / "broken"),
        [],
        realization.Example.outcome,
    )

    def failing_once(self, grader, step, reply):
        steps.append(step)
        if len(steps) == 10 * 8 + 1:
            raise foreseal.IncompleteError("the judge is down")
        return outcome(self, grader, step, reply)

    monkeypatch.setattr(realization.Example, "outcome", failing_once)
    with pytest.raises(foreseal.IncompleteError):
        foreseal.mdf_realization(ideas_release, work, model=server.model(), **GRPO)
    resumed = foreseal.mdf_realization(ideas_release, work, model=server.model(), **GRPO)
    assert steps.count(0) == steps.count(9) == 8
    assert resumed.digest == trained[0].digest


def test_a_stop_after_the_last_step_adds_no_step(home, ideas_release, monkeypatch):
    folder, server = home
    work, options = (
        shutil.copytree(folder / "work", folder / "late"),
        {"model": server.model(), "steps": 2},
    )
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(realization, "_summary", lambda *_: 1 / 0)
        foreseal.mdf_realization(ideas_release, work, **options)
    assert foreseal.mdf_realization(ideas_release, work, **options).results["ideas"] == 16


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda toy: (toy / "model.safetensors").write_text("version https://git-lfs"),
            "can be loaded",
        ),
        (
            lambda toy: replace_in(
                toy / "config.json", '"num_hidden_layers": 2', '"num_hidden_layers": 3'
            ),
            "lacks 9 weights",
        ),
        (lambda toy: (toy / "chat_template.jinja").unlink(), "no chat template"),
    ],
)
def test_an_unfit_base_model_is_refused(spoil, message, home, ideas_release, tmp_path):
    shutil.copytree(home[0] / "work/labels", tmp_path / "labels")
    spoil(toy := shutil.copytree(home[0] / "toy", tmp_path / "toy"))
    with pytest.raises(foreseal.InputError, match=message):
        foreseal.mdf_prior(ideas_release, tmp_path, base=toy)


def test_a_second_command_may_not_train_in_the_same_folder(
    home, ideas_release, tmp_path, monkeypatch
):
    def train(*_):
        foreseal.mdf_prior(ideas_release, tmp_path, base=home[0] / "toy")

    shutil.copytree(home[0] / "work/labels", tmp_path / "labels")
    monkeypatch.setattr("foreseal.protocols.papers.ideas.mdf.tuning.load", train)
    with pytest.raises(foreseal.IncompleteError, match="another command is training"):
        train()


def test_a_base_folder_that_has_moved_is_named_again(
    home, trained, ideas_release, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(foreseal.InputError, match="folder is not here"):
        foreseal.run(ideas_release, "mdf", "s", checkpoint=trained[1], limit=1)
    foreseal.run(
        ideas_release, "mdf", "s", checkpoint=trained[1], limit=1, base=str(home[0] / "toy")
    )
    assert len(read_rows(tmp_path / "s")) == 1


def test_the_scores_are_the_adapters_own_log_probabilities(home, trained):
    opened, chat = Checkpoint(trained[1]), prior_chat("Fruit", date(2024, 7, 1), [])
    policies = Policies(home[0] / "toy", {"prior": opened.adapter("prior")})
    tokenizer, base = (
        PreTrainedTokenizerFast.from_pretrained("toy"),
        LlamaForCausalLM.from_pretrained("toy"),
    )
    prompt, said = (
        tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False),
        tokenizer.encode(IDEAS[0]),
    )
    loss = base(
        torch.tensor([prompt + said]), labels=torch.tensor([[-100] * len(prompt) + said])
    ).loss.item()
    assert policies.likelihood("realization", chat, IDEAS[0]) == pytest.approx(-loss, abs=1e-5)
    assert policies.likelihood("prior", chat, IDEAS[0]) != pytest.approx(-loss, abs=1e-3)
    assert policies.likelihood("realization", chat, IDEAS[0]) == pytest.approx(-loss, abs=1e-5)


def test_run_writes_whole_ideas_and_each_switch_changes_its_own_part(
    trained, ideas_release, tmp_path
):
    def drafts(*without):
        output = tmp_path / "-".join(["s", *without])
        report = foreseal.run(
            ideas_release, "mdf", output, checkpoint=trained[1], without=without, limit=2
        )
        assert {row["forecaster"] for row in read_rows(output)} == {report.forecaster}
        return [
            call
            for row in read_rows(output.with_suffix(".run") / "transcripts.jsonl")
            for call in row["calls"]
            if call["idea"]
        ]

    def sharp(found):
        return fmean("sharp" in each["idea"]["title"] for each in found)

    whole = drafts()
    assert read_rows(tmp_path / "s")[0]["ideas"][0] == {
        "title": "A sharp plan",
        "rationale": "k1x0",
        "approach": "extend",
        "key_terms": ["term"],
    }
    assert sharp(whole) > 0.8 > sharp(drafts("reinforcement"))
    assert drafts("prior") == whole
    assert [each["prior"] for each in drafts("memory")] != [each["prior"] for each in whole]
    again = foreseal.run(ideas_release, "mdf", tmp_path / "s", checkpoint=trained[1], limit=2)
    assert (again.paid_calls, again.manifest.settings["checkpoint"]) == (
        0,
        foreseal.verify(trained[1]).digest,
    )


def test_other_base_weights_are_refused(home, trained, ideas_release, tmp_path):
    other = shutil.copytree(home[0] / "toy", tmp_path / "other")
    (other / "config.json").write_text((other / "config.json").read_text() + " ")
    with pytest.raises(foreseal.CheckError, match="not the files that the prior was tuned on"):
        foreseal.run(ideas_release, "mdf", tmp_path / "s", checkpoint=trained[1], base=str(other))


def test_two_processes_train_one_policy(home, ideas_release):
    folder, server = home
    work = shutil.copytree(folder / "work", folder / "shared")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    words = [
        "-m",
        "foreseal",
        "mdf",
        "realization",
        ideas_release,
        work,
        "--steps",
        "2",
        "--json",
        *server.flags,
    ]
    printed = subprocess.check_output(
        [*launch, *words], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, text=True, timeout=300
    )
    assert json.loads(printed[printed.index("{") :])["results"]["ideas"] == 2 * 2 * 8


def test_several_gpus_without_a_launcher_are_refused(home, ideas_release, monkeypatch):
    folder, server = home
    work = shutil.copytree(folder / "work", folder / "crowded")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(foreseal.InputError, match="2 GPUs are visible"):
        foreseal.mdf_realization(ideas_release, work, model=server.model(), steps=1)
