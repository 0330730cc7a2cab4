"""MkDocs hooks: a search index that loads from a folder, with an entry for each glossary term."""

import json
import re
from pathlib import Path
from typing import Any

from markdown.extensions.toc import slugify
from markupsafe import Markup

GLOSSARY = "docs/glossary.md"
ROW = re.compile(r"<tr>(?=\s*<td>(?P<terms>.*?)</td>\s*<td>(?P<meaning>.*?)</td>)")
STRESSED = re.compile(r"<(?:em|strong)>(.*?)</")

definitions: list[dict[str, Any]] = []


def on_page_content(html: str, page: Any, **_: Any) -> str:
    """Give each row of the glossary an anchor, and note what it defines."""
    if page.file.src_uri != GLOSSARY:
        return html
    definitions.clear()
    return ROW.sub(lambda row: _defined(row["terms"], row["meaning"], page.url), html)


def _defined(terms: str, meaning: str, url: str) -> str:
    title = Markup(terms).striptags()
    anchor = f"term-{slugify(title, '-')}"
    definitions.append(
        {
            "location": f"{url}#{anchor}",
            "title": title,
            "text": Markup(meaning).striptags(),
            "defines": [*title.split(", "), *STRESSED.findall(meaning)],
        }
    )
    return f'<tr id="{anchor}">'


def on_post_build(config: Any) -> None:
    """Write the index as a script, since a page in a folder may load that but not JSON."""
    folder = Path(config.site_dir, "search")
    entries = json.loads((folder / "search_index.json").read_text(encoding="utf-8"))["docs"]
    # A whole page's entry only repeats those of its sections.
    titles = {each["location"]: each["title"] for each in entries if "#" not in each["location"]}
    sections = [
        each | {"page": titles[each["location"].partition("#")[0]]}
        for each in (*definitions, *entries)
        if "#" in each["location"]
    ]
    script = f"const SECTIONS = {json.dumps(sections)};\n"
    (folder / "sections.js").write_text(script, encoding="utf-8")
