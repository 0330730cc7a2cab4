"""The judge's prompts, which a round may fix by their hashes."""

from foreseal.models.prompts import Prompts

PROMPTS = Prompts(__package__, "match", "generality")

# What a model is told when its answer cannot be read.
CORRECTION = Prompts("foreseal.models", "correction")
