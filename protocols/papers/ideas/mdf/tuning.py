"""The two trainers. Under `accelerate launch` every process runs them, and the first one reports."""

import json
import math
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import torch
from accelerate import PartialState
from peft import LoraConfig
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from foreseal.protocols.papers.ideas.mdf.artifacts import ADAPTER
from foreseal.protocols.papers.ideas.mdf.base import require_one_gpu_each
from foreseal.protocols.papers.ideas.mdf.weights import has_bfloat16, load
from foreseal.protocols.papers.ideas.mdf.wording import IDEA_TOKENS, Chat
from foreseal.support import progress
from foreseal.support.errors import IncompleteError
from foreseal.support.locks import locked

_WHOLE = "whole"  # written into a trainer's checkpoint after everything else
_SAVES = 20

# From a step's number, and the example and reply of each generation, to their rewards.
Reward = Callable[[int, list[int], list[str]], list[float]]


@dataclass(frozen=True)
class TuningJob:
    """One stage's training. `settings` are those of its record, and it resumes from `scratch`."""

    name: str
    folder: Path
    scratch: Path
    settings: Mapping[str, Any]


def process() -> int:
    """This process's number, from 0."""
    # Asking Accelerate would start the process group, and without the trainer's longer time-out.
    return int(os.environ.get("RANK", 0))


def tune_prior(
    job: TuningJob, examples: Sequence[tuple[Chat, str]], held_out: Sequence[tuple[Chat, str]]
) -> tuple[dict[str, bytes], float, float]:
    """The adapter, and the held-out loss before and after."""

    def table(pairs: Sequence[tuple[Chat, str]]) -> datasets.Dataset:
        return datasets.Dataset.from_list(
            [{"prompt": p, "completion": [{"role": "assistant", "content": c}]} for p, c in pairs]
        )

    with _alone(job) as parts:
        config = SFTConfig(
            **_shared(job),
            num_train_epochs=job.settings["epochs"],
            per_device_train_batch_size=job.settings["batch"],
            per_device_eval_batch_size=job.settings["batch"],
            max_length=None,
        )
        trainer = SFTTrainer(
            **parts, args=config, train_dataset=table(examples), eval_dataset=table(held_out)
        )
        trainer.remove_callback(PrinterCallback)
        before = trainer.evaluate()["eval_loss"]
        adapter = _train(job, trainer)
        return adapter, before, trainer.evaluate()["eval_loss"]


def tune_realization(job: TuningJob, chats: Sequence[Chat], reward: Reward) -> dict[str, bytes]:
    def rubric(
        completions: list[Chat], example: list[int], trainer_state: Any, **_: Any
    ) -> list[float]:
        return reward(trainer_state.global_step, example, [c[0]["content"] for c in completions])

    with _alone(job) as parts:
        config = GRPOConfig(
            **_shared(job),
            num_train_epochs=1,
            shuffle_dataset=False,
            num_generations=job.settings["generations"],
            # Each process writes one whole group a step, and learns from it an idea at a time.
            per_device_train_batch_size=1,
            gradient_accumulation_steps=job.settings["generations"],
            max_completion_length=IDEA_TOKENS,
            temperature=job.settings["sampling_temperature"],
            beta=job.settings["beta"],
            scale_rewards="none",
        )
        order = _order(len(chats), job.settings)
        table = datasets.Dataset.from_dict({"prompt": [chats[n] for n in order], "example": order})
        trainer = GRPOTrainer(**parts, args=config, train_dataset=table, reward_funcs=rubric)
        trainer.remove_callback(PrinterCallback)
        return _train(job, trainer)


def _order(examples: int, settings: Mapping[str, Any]) -> list[int]:
    """The examples of all the steps as one pass, since TRL resumes only within its first."""
    random = Random(settings["seed"])
    processes = settings["processes"]
    wanted = (settings["steps"] or math.ceil(examples / processes)) * processes
    passes = (random.sample(range(examples), examples) for _ in count())
    return list(islice(chain.from_iterable(passes), wanted))


@contextmanager
def _alone(job: TuningJob) -> Iterator[dict[str, Any]]:
    """The trainer's model, with the scratch folder locked against a second command."""
    require_one_gpu_each(torch.cuda.device_count())
    with locked(job.scratch, "another command is training here", f".lock-{process()}"):
        set_seed(job.settings["seed"])  # before the adapter's first weights are drawn
        model, tokenizer = load(job.folder)
        lora = LoraConfig(
            r=job.settings["lora_rank"],
            lora_alpha=job.settings["lora_alpha"],
            lora_dropout=job.settings["lora_dropout"],
            target_modules="all-linear",
            task_type="CAUSAL_LM",
        )
        yield {"model": model, "processing_class": tokenizer, "peft_config": lora}


def _shared(job: TuningJob) -> dict[str, Any]:
    return {
        "output_dir": str(job.scratch),
        "learning_rate": job.settings["rate"],
        "seed": job.settings["seed"],
        "save_steps": 1 / _SAVES,
        "logging_strategy": "no",
        "disable_tqdm": True,
        "report_to": "none",
        "use_cpu": not torch.accelerator.is_available(),
        "bf16": has_bfloat16(),
        "activation_checkpointing": torch.accelerator.is_available(),
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": False,
    }


class _Watcher(TrainerCallback):  # type: ignore[misc]
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance = self._stack.enter_context(progress.track("Training", state.max_steps))
        self._advance(state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance(1)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        PartialState().wait_for_everyone()
        if state.is_world_process_zero:
            latest = Path(args.output_dir, f"checkpoint-{state.global_step}")
            (latest / _WHOLE).touch()
            for older in set(Path(args.output_dir).glob("checkpoint-*")) - {latest}:
                shutil.rmtree(older)


def _train(job: TuningJob, trainer: Any) -> dict[str, bytes]:
    """The adapter's files; none in any process but the first."""
    whole = (mark.parent for mark in job.scratch.glob(f"checkpoint-*/{_WHOLE}"))
    latest = max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
    with ExitStack() as stack:
        trainer.add_callback(_Watcher(stack))
        try:
            trainer.train(resume_from_checkpoint=latest and str(latest))
        except RuntimeError as error:
            raise IncompleteError(
                f"training failed: {error}; if its numbers overflowed, try a lower --rate"
            ) from error
    with TemporaryDirectory() as folder:
        trainer.save_model(folder)
        PartialState().wait_for_everyone()
        if process():
            return {}
        settings, weights = (Path(folder, name).read_bytes() for name in ADAPTER)
    # PEFT writes the path of the cache, and its modules in the order of a set.
    config = json.loads(settings) | {"base_model_name_or_path": job.name}
    config["target_modules"] = sorted(config["target_modules"])
    return dict(zip(ADAPTER, (json.dumps(config, indent=2).encode(), weights), strict=True))
