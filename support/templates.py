"""The text files that lie in a package's `templates/`."""

from importlib.resources import files
from string import Template


def template(file: str, package: str, /, **values: object) -> str:
    """A file of a package's `templates/`, filled in."""
    return Template(template_text(file, package)).substitute(values)


def template_text(file: str, package: str) -> str:
    return (files(package) / "templates" / file).read_text(encoding="utf-8")
