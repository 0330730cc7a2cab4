"""The form of an open round, which saves an entry's file and can send nothing anywhere."""

from base64 import b64encode
from collections.abc import Sequence

from markupsafe import Markup

from foreseal.builders import entering
from foreseal.evaluate.leaderboard import instructions
from foreseal.evaluate.leaderboard.blanks import (
    COLUMNS,
    blank_spreadsheet,
    blanks_of,
    columns_of,
    links_to_forms,
)
from foreseal.evaluate.page.markup import page_environment
from foreseal.release.reader import Release
from foreseal.schemas.blanks import Blank
from foreseal.schemas.probabilities import TOLERANCE
from foreseal.schemas.times import spell_time
from foreseal.support import canonical
from foreseal.support.templates import template_text


def entry_forms(release: Release, round: str) -> dict[str, bytes]:
    """The round's form and its blank spreadsheet, by their paths in the page's folder."""
    form, sheet = links_to_forms(release, round)
    blanks = blanks_of(release, round)
    files = {}
    if sheet:
        files[sheet] = blank_spreadsheet(release, blanks)
    if form:
        files[form] = _form(release, round, blanks).encode()
    return files


def _form(release: Release, name: str, blanks: Sequence[Blank]) -> str:
    def image(path: str) -> str:
        encoded = b64encode(release.sealed.read(path)).decode()
        return f"data:image/{path.rpartition('.')[2]};base64,{encoded}"

    recipe = release.recipe
    # The script takes ids and options from here, since the page spells out what does not print.
    data = {
        "contest": recipe.dataset.name,
        "round": name,
        "deadline": recipe.rounds[name].deadline,
        "maySkip": release.protocol.may_skip(recipe),
        "tolerance": TOLERANCE,
        "header": ["id", *columns_of(blanks)],
        "columns": COLUMNS,
        "questions": [{"id": each.id, "key": each.key, "parts": each.parts} for each in blanks],
    }
    template = page_environment().from_string(template_text("form.html", __package__))
    return template.render(
        about=recipe.dataset,
        name=name,
        round=recipe.rounds[name],
        release=release,
        blanks=blanks,
        notes=recipe.clarified(),
        may_skip=data["maySkip"],
        entering=entering,
        synthetic=instructions.SYNTHETIC,
        image=image,
        time=spell_time,
        style=Markup(template_text("form.css", __package__)),
        script=Markup(template_text("form.js", __package__)),
        data=Markup(canonical.row(data).decode().replace("<", "\\u003c")),
    )
