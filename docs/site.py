"""MkDocs hooks: lay the site out as the repository is, and write the reference from the code."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files, InclusionLevel
from typer.main import get_command

import foreseal
from foreseal.cli import app
from foreseal.cli.contents import by_role
from foreseal.support.signatures import options_of

ROOT = Path(__file__).resolve().parents[1]
LINK = re.compile(r"\]\((?!https?:)([^)#]+)")
GENERATED = re.compile(r"<!-- generated: (\w+) -->.*", re.DOTALL)


def on_files(files: Files, config: Any) -> Files:
    """Take the pages, and every file that they link to, under their paths in the repository."""
    for file in [file for file in files if file.src_dir == config.docs_dir]:
        files.remove(file)
    pages = {*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")}
    linked = {
        (page.parent / link).resolve()
        for page in pages
        for link in LINK.findall(page.read_text(encoding="utf-8"))
    }
    styles = {ROOT / name for name in config.extra_css}
    for path in sorted(filter(Path.is_file, pages | linked | styles)):
        file = File(path.relative_to(ROOT).as_posix(), str(ROOT), config.site_dir, False)
        file.inclusion = InclusionLevel.INCLUDED if path in pages else InclusionLevel.NOT_IN_NAV
        files.append(file)
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Replace the rest of a page after `<!-- generated: NAME -->`."""
    writers = {"commands": commands, "python": python}
    return GENERATED.sub(lambda found: "\n\n".join(writers[found[1]]()), markdown)


def commands() -> Iterator[str]:
    group: Any = get_command(app)
    for role, synopses in by_role().items():
        group.add_synopses(synopses)
        yield f"## {role}"
        for each in synopses:
            yield from _help(each.name, group.load(each.name))


def _help(name: str, command: Any) -> Iterator[str]:
    context = command.context_class(command, info_name=f"foreseal {name}", terminal_width=88)
    yield f"### {name}\n\n```text\n{command.get_help(context)}\n```"
    for part in getattr(command, "synopses", ()):
        yield from _help(f"{name} {part}", command.load(part))


def python() -> Iterator[str]:
    named = {name: getattr(foreseal, name) for name in foreseal.__all__}
    for title, is_class in (("Functions", False), ("Reports, types and errors", True)):
        yield f"## {title}"
        for name, value in named.items():
            if inspect.isclass(value) != is_class:
                continue
            if name != value.__name__:
                yield f"### {name}\n\nThis is the public name of the class below."
            yield f"::: {value.__module__}.{value.__name__}"
            if not is_class:
                yield from _options(value)


def _options(function: Any) -> Iterator[str]:
    """The keywords behind `**options`, which the function's own docstring does not list."""
    if options := list(options_of(function)):
        yield "The keywords of `**options`:"
        yield "\n".join(f"- **`{each.name}`**: {each.help}" for each in options)
