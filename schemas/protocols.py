"""The protocols, by name."""

from collections.abc import Container

from foreseal.protocols.attention.recipe import AttentionRecipe
from foreseal.protocols.ideas.records import IdeasRecipe
from foreseal.schemas.recipe import Recipe

VERSIONS = {"attention": 1, "ideas": 1}


def recipe_kind(tables: Container[str]) -> type[Recipe]:
    return IdeasRecipe if "ideas" in tables else AttentionRecipe
