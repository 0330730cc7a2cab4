"""A page on withheld answers. Nothing reaches it of those answers but each team's `Rung`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from foreseal.evaluate.earlier_pages import render as earlier
from foreseal.evaluate.earlier_pages import words as earlier_words
from foreseal.evaluate.hidden import ladder
from foreseal.evaluate.hidden.ladder import Rung
from foreseal.evaluate.hidden.rounding import grain, step_for
from foreseal.evaluate.hidden.withheld_questions import ExactScores, HiddenTestSet
from foreseal.evaluate.leaderboard.assemble import AssembledPage, empty_results, page_files
from foreseal.evaluate.leaderboard.manifest import HiddenEntry, PageManifest
from foreseal.evaluate.leaderboard.results import Board, Entrant, Standing
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.page import checking
from foreseal.evaluate.page.render import render_hidden
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Score

# What is shown of each team, by task and then by team.
Rungs = Mapping[str, Mapping[str, Rung]]
_NOTES = (
    "The answers are withheld, so for now these scores are the maintainer's word. The release commits "
    "to the answers, and this page to each entry by its SHA-256 hash. Once a later release reveals the "
    "answers, anyone who has a team's entries can check its score.",
    "A team's score moves only when a new entry of its own beats it by more than a step, so that "
    "entering again and again tells it little.",
    "The maintainer knows the answers, and chooses which teams are shown.",
)


def rungs_of(
    test: HiddenTestSet,
    entries: Sequence[HiddenEntry],
    scored: Iterable[tuple[HiddenEntry, ExactScores]],
) -> dict[str, dict[str, Rung]]:
    """Those of the teams whose entries are `scored`. `entries` are all of the page's."""
    teams = defaultdict(list)
    for entry, exact in scored:
        teams[entry.team].append((exact.means, entry.sha256))
    rungs: dict[str, dict[str, Rung]] = {}
    for task, size in test.sizes.items():
        metric = test.metric(task, entries)
        rungs[task] = {}
        for team, own in teams.items():
            tries = (Rung(m[task][metric.name], hash) for m, hash in own if metric.name in m[task])
            if shown := ladder.climb(tries, metric, step_for(size)):
                rungs[task][team] = shown
    return rungs


def hidden_page(test: HiddenTestSet, manifest: PageManifest, rungs: Rungs) -> AssembledPage:
    release = test.release
    scoring = Scoring.of(release.protocol)
    entries = manifest.hidden or ()
    wording = scoring.wording(release)
    wording.is_earlier = manifest.is_earlier
    if entries:
        wording.is_of_answers = all(each.gives_answers for each in entries)
    scored = (Entrant(e.team, None, e.sha256, test.scope, "retrospective") for e in entries)
    refused = (Entrant(each.name, each.reason) for each in manifest.left_out.values())
    tasks = sorted((task for task in test.sizes if rungs.get(task)), key=scoring.task_order)
    command = checking.command(manifest, release.recipe.dataset)
    if manifest.is_earlier:
        command = earlier_words.check(manifest)
    results = replace(
        empty_results(release, manifest, command),
        entries=(*scored, *refused),
        boards=tuple(_board(test, task, entries, rungs[task], wording) for task in tasks),
        notes=_NOTES,
        hidden=True,
    )
    render = earlier.render_hidden if manifest.is_earlier else render_hidden
    files = page_files(results, manifest) | render(results, manifest, wording)
    return AssembledPage(results, files)


def _board(
    test: HiddenTestSet,
    task: str,
    entries: Sequence[HiddenEntry],
    rungs: Mapping[str, Rung],
    wording: Wording,
) -> Board:
    metric = test.metric(task, entries)
    size = test.sizes[task]
    sign = 1 if metric.lower_is_better else -1
    losses = {team: sign * each.score for team, each in rungs.items()}
    order = sorted(losses, key=lambda team: (losses[team], team))
    ranks: dict[float, int] = {}
    for place, team in enumerate(order, 1):
        ranks.setdefault(losses[team], place)
    firsts = [wording.called(team) for team in order if ranks[losses[team]] == 1]
    step = step_for(size)
    counts = Counter(each.team for each in entries)
    standings = [
        _standing(
            team,
            ranks[losses[team]],
            size,
            {metric.name: Score(rungs[team].score)},
            {"sha256": rungs[team].sha256, "entries": counts[team], "step": step},
        )
        for team in order
    ]
    who = f"{listed(firsts)} {'has' if len(firsts) == 1 else 'share'} the best score."
    how = f"Scores are rounded to a step of {step:g}, and a gap of a step or two may be luck."
    if not wording.is_earlier and (own := grain(rungs[order[0]].score, metric, step)) != step:
        how = (
            f"Scores are rounded in proportion to their size, near the best to a step of {own:g}. "
            "A gap of a step or two may be luck."
        )
    return Board(
        task=task,
        scope=test.scope,
        group="not prospective",
        judge=None,
        roots=(),
        metric=metric.name,
        lower_is_better=metric.lower_is_better,
        ranked_by="score",
        scored=size,
        leader=order[0],
        guess=None,
        baseline=None,
        baselines={},
        verdict=(who, how),
        warnings=(),
        standings=tuple(standings),
        differences=(),
    )


def _standing(
    team: str, rank: int, size: int, scores: dict[str, Score], result: object
) -> Standing:
    """Every other figure of a standing would tell more of the answers, and is left empty."""
    return Standing(
        entry=team,
        rank=rank,
        scored=size,
        scores=scores,
        result=result,
        participation=1.0,
        unranked=None,
        relative_skill=None,
        ranked_skill=None,
        mean_difference=None,
        privileged=False,
        saw_answers=False,
        to_leader=None,
        to_guess=None,
        by_period={},
        cautions=(),
        missing=0,
        level_with=(),
        by_field={},
        calibration=(),
        credits=(),
    )
