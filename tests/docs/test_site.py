"""The manual as a site."""

import re
import shutil
import subprocess
import sys

import pytest
from helpers.releases import ROOT

import foreseal
from foreseal.cli.contents import by_role
from foreseal.support.signatures import options_of

pytestmark = pytest.mark.slow


def build(root, site):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", site]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


def test_it_has_every_command_and_name_and_fetches_nothing(tmp_path):
    built = build(ROOT, tmp_path)
    assert built.returncode == 0, built.stderr
    commands, names = ((tmp_path / f"docs/{name}.html").read_text() for name in ("commands", "api"))
    listed = [each.name for synopses in by_role().values() for each in synopses]
    assert [name for name in listed if f"Usage: foreseal {name} " not in commands] == []
    assert "Usage: foreseal mdf prior " in commands
    for function in foreseal.amend, foreseal.run, foreseal.score:
        keywords = [each.name for each in options_of(function)]
        assert keywords
        assert [each for each in keywords if f"<strong><code>{each}</code>" not in names] == []
    assert [name for name in foreseal.__all__ if f">{name}</a>" not in names] == []
    assert "Raises:" in names
    fetched = re.compile(r'<(?:script|link|img)\b[^>]*(?:src|href)="(?:https?:)?//')
    assert [
        page.name for page in tmp_path.rglob("*.html") if fetched.search(page.read_text())
    ] == []


def test_a_link_to_a_missing_page_file_or_heading_fails_the_build(tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ("docs/site.py", "docs/site.css"):
        shutil.copy(ROOT / name, tmp_path / name)
    settings = (ROOT / "mkdocs.yml").read_text().partition("\nnav:")[0]
    (tmp_path / "mkdocs.yml").write_text(settings)
    (tmp_path / "README.md").write_text("# Home\n\n[a](docs/gone.md) [b](gone.py) [c](#nowhere)\n")
    built = build(tmp_path, tmp_path / "site")
    assert built.returncode != 0
    assert all(link in built.stderr for link in ("docs/gone.md", "gone.py", "#nowhere"))
