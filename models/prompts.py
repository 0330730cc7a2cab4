"""Prompt templates. They are files, so that a run can record their hashes."""

import hashlib
from string import Template

from foreseal.support.templates import template_text


class Prompts:
    def __init__(self, package: str, *names: str) -> None:
        self.texts = {name: template_text(f"{name}.txt", package).strip() for name in names}

    def fill(self, name: str, /, **values: object) -> str:
        return Template(self.texts[name]).substitute(values)

    @property
    def hashes(self) -> dict[str, str]:
        return {
            name: hashlib.sha256(text.encode()).hexdigest() for name, text in self.texts.items()
        }


# What a model is told when its answer cannot be read.
CORRECTION = Prompts(__package__, "correction")
