"""The judge's prompts, which a round may fix by their hashes."""

from foreseal.models.prompts import Prompts

PROMPTS = Prompts(__package__, "match", "generality")
