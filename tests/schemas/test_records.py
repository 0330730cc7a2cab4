"""Every record, on whichever Python runs the tests."""

import ast
import importlib
import pkgutil
from pathlib import Path

import msgspec

import foreseal

MODULES = [
    each.name
    for each in pkgutil.walk_packages(foreseal.__path__, "foreseal.")
    if not each.name.endswith("__main__")
]


def classes():
    """Each class statement with its module's name, read without importing the module."""
    for name in MODULES:
        tree = ast.parse(Path(importlib.util.find_spec(name).origin).read_bytes())
        yield from ((name, node) for node in ast.walk(tree) if isinstance(node, ast.ClassDef))


def descendants(kind):
    for child in kind.__subclasses__():
        yield child
        yield from descendants(child)


def test_a_decoder_can_be_built_for_every_record():
    for name in {name for name, node in classes() if node.keywords}:  # records are `frozen=True`
        importlib.import_module(name)
    records = {each for each in descendants(msgspec.Struct) if each.__module__ in MODULES}
    assert {"LatePaper", "Commitment", "Paper"} <= {each.__name__ for each in records}
    for record in records:
        msgspec.json.Decoder(record, dec_hook=lambda kind, value: value)


def test_no_field_hides_a_name_that_its_class_uses_as_a_type():
    """From Python 3.14, `date: date` finds the field and not the type."""
    hidden = []
    for module, node in classes():
        fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
        parts = [part for each in fields for part in ast.walk(each.annotation)]
        types = {part.id for part in parts if isinstance(part, ast.Name)}
        hidden += [(module, node.name, f.target.id) for f in fields if f.target.id in types]
    assert hidden == []
