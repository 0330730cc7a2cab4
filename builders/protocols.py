"""The one place in this folder that picks a protocol."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from foreseal.builders.corpus.census import Census
from foreseal.protocols.attention.questions import DerivedField, derive_field
from foreseal.protocols.ideas.episodes import derive_topic
from foreseal.release import layout
from foreseal.schemas.recipe import Codebook, Recipe


@dataclass(frozen=True)
class Protocol:
    """`basis` is the file of a field from which its answers follow."""

    subject: str
    derive: Callable[[Any, Codebook, Census], DerivedField]
    basis: Callable[[str], str]
    has_directions: bool


_PROTOCOLS = {
    "attention": Protocol(
        "research attention", derive_field, layout.memberships, has_directions=True
    ),
    "ideas": Protocol("idea forecasting", derive_topic, layout.corpus, has_directions=False),
}


def protocol_of(recipe: Recipe) -> Protocol:
    return _PROTOCOLS[recipe.protocol]


def new_census(recipe: Recipe) -> Census:
    return Census(lists_papers=not protocol_of(recipe).has_directions)
