"""Prompt templates. They are files, so that a run can record their hashes."""

import hashlib
from importlib.resources import files
from string import Template


class Prompts:
    def __init__(self, package: str, *names: str) -> None:
        folder = files(package) / "templates"
        self.texts = {
            name: (folder / f"{name}.txt").read_text(encoding="utf-8").strip() for name in names
        }

    def fill(self, name: str, /, **values: object) -> str:
        return Template(self.texts[name]).substitute(values)

    @property
    def hashes(self) -> dict[str, str]:
        return {
            name: hashlib.sha256(text.encode()).hexdigest() for name, text in self.texts.items()
        }
