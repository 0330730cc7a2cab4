"""The page. `index.html` has the main standings, and its script loads the rest from `data/`.

Those files are scripts, since a browser lets a page that lies in a folder read nothing else.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

from jinja2 import FunctionLoader, Template
from markupsafe import Markup

from foreseal.builders import entering
from foreseal.evaluate.leaderboard import instructions, round_status, titles
from foreseal.evaluate.leaderboard.blanks import links_to_forms
from foreseal.evaluate.leaderboard.boards import Tally
from foreseal.evaluate.leaderboard.contest import chosen_metric
from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.evaluate.leaderboard.results import Board, Leaderboard
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.page import checking, words
from foreseal.evaluate.page.columns import Best, Glossary, columns_of
from foreseal.evaluate.page.main_tables import main_tables
from foreseal.evaluate.page.markdown import paragraphs
from foreseal.evaluate.page.markup import page_environment, script_json, shown_files
from foreseal.evaluate.page.table_data import TableData
from foreseal.evaluate.scoring import Scoring
from foreseal.release.checksums import sha256
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.times import spell_time
from foreseal.support import canonical
from foreseal.support.templates import template_text
from foreseal.support.wording import counted

_SCRIPTS = (
    *("elements", "figures", "luck", "address", "loading", "charts", "forecast-chart"),
    *("standings", "explorer", "entry", "compare", "start"),
)
_COLOURS = 8
# A longer list of entries is loaded when it is asked for.
_LISTED_AT_ONCE = 60


def render(page: Leaderboard, manifest: PageManifest, tally: Tally) -> dict[str, bytes]:
    wording = tally.rules.wording
    glossary = _glossary(tally)
    mains = [TableData(each, tally, glossary) for each in main_tables(page)]
    names = dict.fromkeys(each.name for main in mains for each in main.table.standings)
    looks = {name: place for place, name in enumerate(names)}
    templates = _Templates(page, manifest, wording, glossary, looks)

    parts = dict(part for each in mains for part in each.parts(looks))
    for main in (each.main for each in mains):
        for round, board in main.rounds.items():
            within = {"table": main.id, "in-round": round}
            parts[titles.id_of(board)] = templates.fill("board.html", table=board, within=within)
    if len(page.entries) > _LISTED_AT_ONCE:
        parts["entries"] = templates.fill("entries.html")
    if charts := list(wording.charts()):
        parts["happened"] = charts

    edition = _edition(page, manifest)
    settings = {
        "edition": edition,
        "noun": wording.noun,
        "groupNoun": wording.group_noun,
        "isBootstrap": manifest.interval == "bootstrap",
    }
    html = templates.fill(
        "page.html",
        mains=mains,
        tasks=_task_names(mains, wording),
        parts=parts,
        settings=Markup(script_json(settings)),
        script=Markup("".join(_text(f"{name}.js") for name in _SCRIPTS)),
    )
    tables = [table for each in mains for table in (each.table, *each.main.rounds.values())]
    files = shown_files(html, paragraphs(page, manifest, tables, wording, glossary))
    return files | dict(_data_files(parts, edition))


def render_hidden(page: Leaderboard, manifest: PageManifest, wording: Wording) -> dict[str, bytes]:
    """A page on withheld answers has no script and no data, so it can show only its results."""
    glossary = Glossary(wording.metric, wording.guess)
    looks = {each.name: 0 for board in page.boards for each in board.standings}
    html = _Templates(page, manifest, wording, glossary, looks).fill("hidden.html")
    return shown_files(html, paragraphs(page, manifest, page.boards, wording, glossary))


class _Templates:
    """The templates of one page, with what they all know."""

    def __init__(
        self,
        page: Leaderboard,
        manifest: PageManifest,
        wording: Wording,
        glossary: Glossary,
        looks: dict[str, int],
    ) -> None:
        release = wording.release
        self._environment = page_environment()
        self._environment.loader = FunctionLoader(_text)
        self._environment.filters["time"] = spell_time
        self._environment.filters["with_names"] = words.with_names_marked(list(looks))
        self._environment.tests["board"] = lambda table: isinstance(table, Board)
        self._environment.globals |= {
            "page": page,
            "manifest": manifest,
            "release": release,
            "about": release.recipe.dataset,
            "wording": wording,
            "rounds": {round_scope(each.name): each for each in page.rounds or ()},
            "colours": {name: look % _COLOURS for name, look in looks.items()},
            "chosen": chosen_metric(release),
            "columns_of": partial(columns_of, glossary=glossary),
            "plain_names": partial(words.plain_names, page),
            "style": Markup(_text("page.css")),
            "link": _link,
            "checking": checking,
            "entering": entering,
            "instructions": instructions,
            "round_status": round_status,
            "titles": titles,
            "words": words,
            "counted": counted,
            "links_to_forms": links_to_forms,
            "listed": listed,
        }

    def fill(self, name: str, **values: object) -> str:
        template: Template = self._environment.get_template(name)
        return template.render(values)


def _text(name: str) -> str:
    return template_text(name, __package__)


def _link(*views: dict[str, str], **keys: str) -> str:
    return "#" + urlencode({key: value for each in (*views, keys) for key, value in each.items()})


def _task_names(mains: Sequence[TableData], wording: Wording) -> dict[str, str]:
    """In order. Each is named after what it asks, unless two ask the same in different forms."""
    subjects = {each.table.task: each.questions.subject.name for each in mains}
    tasks = sorted(subjects, key=Scoring.of(wording.release.protocol).task_order)
    are_distinct = len(set(subjects.values())) == len(subjects)
    return {task: subjects[task] if are_distinct else wording.task(task).name for task in tasks}


def _glossary(tally: Tally) -> Glossary:
    wording = tally.rules.wording
    sheets = (sheet for each in tally.scored for sheet in each.sheets)
    metrics = (column.metric for each in sheets for column in (each.columns | each.asides).values())
    best: dict[str, Best] = {
        each.name: "lowest" if each.lower_is_better else "highest" for each in metrics
    }
    return Glossary(
        wording.metric,
        wording.guess,
        wording.nominal,
        best={**best, **wording.best},
        per_question=best.keys(),
    )


def _edition(page: Leaderboard, manifest: PageManifest) -> str:
    """Tells this page from an earlier one in its place, whose files a browser may still have."""
    inputs = [(each.name, each.sha256) for each in page.entries]
    return sha256(canonical.row((manifest, inputs)))[:12]


def _data_files(parts: dict[str, Any], edition: str) -> Iterator[tuple[str, bytes]]:
    for name, data in parts.items():
        call = f'deliver("{name}", "{edition}", {script_json(data).rstrip()});\n'
        yield f"data/{name}.js", call.encode()
