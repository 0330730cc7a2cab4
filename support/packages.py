"""Finding packages without importing them."""

import pkgutil
from importlib import import_module


def subpackages(parent: str) -> list[str]:
    """The full names of the packages directly under `parent`."""
    found = pkgutil.iter_modules(import_module(parent).__path__, f"{parent}.")
    return [each.name for each in found if each.ispkg]
