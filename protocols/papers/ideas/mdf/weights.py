"""A base model with its adapters: sampling from it, and asking how likely a reply is."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

from foreseal.protocols.papers.ideas.mdf.wording import Chat
from foreseal.support.atomic import write_files
from foreseal.support.errors import InputError

_AT_ONCE = 8


def load(folder: Path) -> tuple[Any, Any]:
    """The model and its tokenizer. Half precision is for a GPU alone: a CPU is slower at it."""
    dtype = torch.bfloat16 if has_bfloat16() else torch.float32
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model, loading = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=dtype,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except Exception as error:  # each file has a library of its own, with errors of its own
        raise InputError(f"{folder}: this is not a model that can be loaded: {error}") from error
    if absent := sorted(loading["missing_keys"]):  # they would be drawn at random
        raise InputError(f"{folder}: the model lacks {len(absent):,} weights, such as {absent[0]}")
    if not tokenizer.chat_template:
        raise InputError(f"{folder}: it has no chat template; choose an instruction-tuned model")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return model, tokenizer


def has_bfloat16() -> bool:
    return bool(torch.cuda.is_available() and torch.cuda.is_bf16_supported())


class Policies:
    """A policy's name is that of its adapter. One that has none is the base model itself."""

    def __init__(self, folder: Path, adapters: Mapping[str, Mapping[str, bytes]]) -> None:
        model, self._tokenizer = load(folder)
        # Only the temperature may shape a sample, whatever the model's own file prefers.
        model.generation_config = GenerationConfig(
            eos_token_id=model.generation_config.eos_token_id or self._tokenizer.eos_token_id,
            pad_token_id=self._tokenizer.pad_token_id,
        )
        for name, files in adapters.items():
            with TemporaryDirectory() as copy:  # of the very bytes that were checked
                write_files(Path(copy), files)
                if isinstance(model, PeftModel):
                    model.load_adapter(copy, name)
                else:
                    model = PeftModel.from_pretrained(model, copy, name)
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()

    def write(
        self, policy: str, chats: Sequence[Chat], tokens: int, temperature: float, seed: int
    ) -> list[str]:
        torch.manual_seed(seed)
        replies = []
        for at in range(0, len(chats), _AT_ONCE):
            prompts = self._tokenizer.pad(
                {"input_ids": [self._prompt(chat) for chat in chats[at : at + _AT_ONCE]]},
                padding_side="left",
                return_tensors="pt",
            ).to(self._model.device)
            with self._acting(policy):
                written = self._model.generate(
                    **prompts,
                    do_sample=True,
                    temperature=temperature,
                    top_k=0,
                    max_new_tokens=tokens,
                )
            new = written[:, prompts["input_ids"].shape[1] :]
            replies += self._tokenizer.batch_decode(new, skip_special_tokens=True)
        return replies

    def likelihood(self, policy: str, chat: Chat, reply: str) -> float:
        """The mean log-probability of the reply's tokens."""
        said = self._tokenizer.encode(reply, add_special_tokens=False)
        ids = torch.tensor([self._prompt(chat) + said], device=self._model.device)
        with self._acting(policy):
            logits = self._model(input_ids=ids, logits_to_keep=len(said) + 1).logits
        predicting = logits[0, -len(said) - 1 : -1].float()
        return -float(torch.nn.functional.cross_entropy(predicting, ids[0, -len(said) :]))

    def _prompt(self, chat: Chat) -> list[int]:
        return list(
            self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        )

    @contextmanager
    def _acting(self, policy: str) -> Iterator[None]:
        if is_tuned := policy in self._model.peft_config:
            self._model.set_adapter(policy, inference_mode=True)
        with torch.no_grad(), nullcontext() if is_tuned else self._model.disable_adapter():
            yield
