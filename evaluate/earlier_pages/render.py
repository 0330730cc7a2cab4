"""The `index.html` of earlier pages, which holds all of its own data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

from markupsafe import Markup

from foreseal.builders import entering
from foreseal.evaluate.earlier_pages import words
from foreseal.evaluate.earlier_pages.explorer import explorer_data
from foreseal.evaluate.earlier_pages.markdown import paragraphs
from foreseal.evaluate.leaderboard import instructions, round_status, titles
from foreseal.evaluate.leaderboard.blanks import links_to_forms
from foreseal.evaluate.leaderboard.boards import Tally
from foreseal.evaluate.leaderboard.contest import chosen_metric
from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.evaluate.leaderboard.results import Board, Leaderboard, Overall
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.page.figures import as_gain
from foreseal.evaluate.page.markup import page_environment, shown_files
from foreseal.evaluate.page.words import plain_names
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Score
from foreseal.schemas.metrics import Lead
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.times import spell_time
from foreseal.support.templates import template_text
from foreseal.support.wording import counted

_SCRIPTS = ("parts.js", "charts.js", "questions.js", "views.js")
_COLOURS = 8


@dataclass(frozen=True)
class EarlierGap:
    """A paired difference for which more is better, with its bar's ends and dot in percent."""

    lead: Lead
    bar: tuple[int, ...]
    thin: bool

    @property
    def word(self) -> str:
        if self.lead.clear:
            return "better" if self.lead.difference > 0 else "worse"
        return "the same" if words.figure(self.lead.difference) == "0.000" else "may be luck"


def render(page: Leaderboard, manifest: PageManifest, tally: Tally) -> dict[str, bytes]:
    markdown = paragraphs(page, manifest, tally.rules.wording)
    return shown_files(_html(page, manifest, tally), markdown)


def render_hidden(page: Leaderboard, manifest: PageManifest, wording: Wording) -> dict[str, bytes]:
    template = page_environment().from_string(_template("hidden.html"))
    html = template.render(
        page=page,
        manifest=manifest,
        release=wording.release,
        wording=wording,
        titles=titles,
        instructions=instructions,
        words=words,
        style=Markup(_template("page.css")),
    )
    return shown_files(html, paragraphs(page, manifest, wording))


def _html(page: Leaderboard, manifest: PageManifest, tally: Tally) -> str:
    environment = page_environment()
    environment.filters |= {"figure": words.figure, "span": words.span, "time": spell_time}
    environment.tests["board"] = lambda table: isinstance(table, Board)
    wording = tally.rules.wording
    tables = titles.shown(page.boards, page.overall)
    release = wording.release
    names = dict.fromkeys(each.name for table in tables for each in table.standings)
    return environment.from_string(_template("page.html")).render(
        page=page,
        manifest=manifest,
        release=release,
        wording=wording,
        tables=tables,
        tasks=sorted({each.task for each in tables}, key=Scoring.of(release.protocol).task_order),
        colours={name: place % _COLOURS for place, name in enumerate(names)},
        summed_up={titles.footing_of(each) for each in tables if isinstance(each, Overall)},
        titles=titles,
        round_status=round_status,
        rounds={round_scope(each.name): each for each in page.rounds or ()},
        listed=listed,
        instructions=instructions,
        words=words,
        entering=entering,
        links_to_forms=links_to_forms,
        plain_names=partial(plain_names, page),
        chosen=chosen_metric(release),
        losses={
            name
            for each in tally.scored
            for sheet in each.sheets
            for name, column in sheet.columns.items()
            if column.metric.lower_is_better
        },
        timing=words.timing,
        counted=counted,
        example=partial(_example, tally),
        gaps=_gaps,
        link=_link,
        style=Markup(_template("page.css")),
        script=Markup("".join(map(_template, _SCRIPTS)).replace("$noun", wording.noun)),
        data=Markup(explorer_data(tables, tally)),
    )


def _template(name: str) -> str:
    return template_text(name, __package__)


def _link(**view: str) -> str:
    return f"#{urlencode(view)}"


def _example(tally: Tally, table: Table) -> tuple[str, str]:
    """The id and the text of a table's first question."""
    scope = next(each for each in table.scopes if tally.questions(table.task, each))
    id, question = next(iter(tally.questions(table.task, scope).items()))
    release = tally.answers(scope)
    wording = Scoring.of(release.protocol).wording(release)
    return id, wording.question(question, release.answers[id]).text


def _gaps(table: Table, key: str) -> list[EarlierGap | None]:
    """One column of differences, on a scale that the ranked entries fill. Zero is in the middle."""
    leads = [as_gain(getattr(each, key), table.lower_is_better) for each in table.standings]
    ranked = [lead for lead, each in zip(leads, table.standings, strict=True) if each.rank]
    reach = max(_sizes(ranked), default=0) or 1

    def bar(lead: Lead) -> tuple[int, ...]:
        if not math.isfinite(lead.difference):
            return ()
        ends = (*(lead.interval or (lead.difference,) * 2), lead.difference)
        return tuple(round(round(50 + 46 * max(-1, min(1, end / reach)), 6)) for end in ends)

    def gap(lead: Lead, score: Score) -> EarlierGap:
        ends = set(map(words.figure, lead.interval or ()))
        has_no_width = len(ends) == 1
        has_few_groups = bool(ends) and _has_few_groups(score)
        return EarlierGap(lead, bar(lead), thin=has_no_width or has_few_groups)

    return [
        gap(lead, each.scores[table.metric]) if lead else None
        for lead, each in zip(leads, table.standings, strict=True)
    ]


def _has_few_groups(score: Score) -> bool:
    """Whether an interval is thin for want of groups, and not just for having no width."""
    return score.thin and len(set(map(words.figure, score.interval or ()))) == 2


def _sizes(leads: Sequence[Lead | None]) -> Iterator[float]:
    for lead in filter(None, leads):
        yield from filter(math.isfinite, map(abs, (lead.difference, *(lead.interval or ()))))
