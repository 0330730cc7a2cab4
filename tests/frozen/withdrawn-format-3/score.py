"""Check this release, or score a submission on it, with nothing but Python 3.9 or later.

    python -I score.py --check [--digest DIGEST]
    python -I score.py SUBMISSION [--scope SCOPE] [--judgments DIR] [--json]

Foreseal wrote this file, and `foreseal verify` tells whether it was changed. It shares no code with
Foreseal, so each checks the other. It reads only files that SHA256SUMS lists, and hashes them first.
It checks no signature, timestamp or receipt.

Exit codes: 0 done, 1 a check failed, 2 wrong usage or an invalid submission.
"""

import sys

# Python looks for modules beside a script first, and nothing in a download may be run that way.
if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
    del sys.path[0]

import os

HERE = os.path.dirname(os.path.realpath(__file__))
sys.path[:] = [each for each in sys.path if os.path.realpath(each) != HERE]

import argparse
import copy
import hashlib
import io
import json
import math
import re
from collections import defaultdict
from datetime import datetime
from functools import cache


class Failed(Exception):
    """A file is not what it claims to be."""


class Invalid(Exception):
    """The submission or an argument cannot be used."""


# Reading the release


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def parse(data):
    def without_repeats(pairs):
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is repeated")
        return dict(pairs)

    return json.loads(data, object_pairs_hook=without_repeats)


@cache
def parse_row(line):
    """Most rows are the same in many versions."""
    return parse(line)


def read_file(path):
    if not os.path.isfile(path):
        raise Failed(f"{path}: there is no such file")
    with open(path, "rb") as file:
        return file.read()


class Sealed:
    """A folder whose files are handed out only if they hash as its SHA256SUMS says."""

    def __init__(self, folder, held=None):
        self.held = held or {}  # files that are not on disk
        sums = self.held.get("SHA256SUMS") or read_file(os.path.join(folder, "SHA256SUMS"))
        self.folder, self.digest, self.hashes = folder, "sha256:" + sha256(sums), {}
        for line in sums.decode().rstrip("\n").split("\n"):
            hash, _, name = line.partition("  ")
            if not name or name in self.hashes or re.search(r"^/|\\|:|(^|/)\.\.(/|$)", name):
                raise Failed(f"SHA256SUMS: {line[:100]!r} is not a hash and a file of this folder")
            self.hashes[name] = hash

    def read(self, name):
        if name not in self.hashes:
            raise Failed(f"{name}: it is needed, but SHA256SUMS does not list it")
        data = self.held[name] if name in self.held else read_file(os.path.join(self.folder, name))
        if sha256(data) != self.hashes[name]:
            raise Failed(f"{name}: it does not hash as SHA256SUMS says")
        return data

    def by_id(self, name):
        rows = list(map(parse_row, self.read(name).splitlines()))
        if len({row["id"] for row in rows}) < len(rows):
            raise Failed(f"{name}: an id is repeated")
        return {row["id"]: row for row in rows}


class Version(Sealed):
    """The release, or one of its ancestors. `amendment` is how it corrects its parent, if so."""

    def __init__(self, folder, held=None):
        super().__init__(folder, held)
        self.dataset = parse(self.read("dataset.json"))
        self.recipe = parse(self.read("recipe.json"))
        self.scopes = parse(self.read("scopes.json"))
        self.questions = self.by_id("questions.jsonl")
        self.answers = self.by_id("references/answers.jsonl")
        self.amendment = None


def undone(child, record):
    """The small files of a version's parent, from its own and the record of what differed."""
    newer = set(record["newer"])
    history = (name for name in child.hashes if name.startswith(("lineage/", "rosters/")))
    hashes = {name: child.hashes[name] for name in history if name not in newer} | record["own"]
    files = {"SHA256SUMS": "".join(f"{hashes[name]}  {name}\n" for name in sorted(hashes)).encode()}
    for name, pieces in record["pieces"].items():
        lines = io.BytesIO(child.read(name)).readlines()
        if sum(len(range(*each)) for each in pieces if isinstance(each, list)) > len(lines):
            raise Failed(f"{name}: the record of its earlier version uses a line twice")
        files[name] = b"".join(
            each.encode() if isinstance(each, str) else b"".join(lines[each[0] : each[1]])
            for each in pieces
        )
    if changed := [name for name in record["pieces"] if sha256(files[name]) != hashes[name]]:
        raise Failed(f"{', '.join(changed)}: changed since the earlier version, with no record of it")
    return files


def read_lineage():
    """Every version up to this release, the oldest first."""
    line = [Version(HERE)]
    while digest := line[0].dataset["parent"]:
        home = "lineage/" + digest.removeprefix("sha256:")
        held = None
        if (record := home + "/undo.json") in line[0].hashes:
            held = undone(line[0], parse(line[-1].read(record)))
            line[0].held = {}
        else:
            line[-1].read(home + "/SHA256SUMS")
        parent = Version(os.path.join(HERE, home), held)
        if parent.digest != digest:
            raise Failed(f"{home}: it is not a copy of {digest}")
        if (record := home + "/amendment.json") in line[0].hashes:
            line[0].amendment = parse(line[-1].read(record))
        line.insert(0, parent)
    return line


def amended(line, key):
    """All that the amendments list under one key."""
    return [item for each in line if each.amendment for item in each.amendment[key]]


def require_same(name, published, derived):
    for key in sorted(published.keys() | derived.keys()):
        if published.get(key) != derived.get(key):
            raise Failed(f"{name}: {key} is not as the rules give it")


# Statistics


@cache
def t_quantile(degrees):
    """The t for which Student's distribution has 95% of its mass between -t and t."""

    def area(angle):
        """The integral of cos ** (degrees - 1) from 0, by the reduction formula."""
        sine, cosine = math.sin(angle), math.cos(angle)
        total = angle if degrees % 2 else sine
        for power in range(2 if degrees % 2 else 3, degrees, 2):
            total = (cosine ** (power - 1) * sine + (power - 1) * total) / power
        return total

    low, high, wanted = 0.0, math.pi / 2, 0.95 * area(math.pi / 2)
    for _ in range(55):
        middle = (low + high) / 2
        low, high = (middle, high) if area(middle) < wanted else (low, middle)
    return math.sqrt(degrees) * math.tan(low)


def mean(values):
    return math.fsum(values) / len(values) if values else 0.0


MONTHS = "january february march april may june july august september october november december".split()


def date_parts(name):
    """The year and the month that is spelt out, each 0 if there is none, and the other numbers."""
    numbers = [int(each) for each in re.findall("[0-9]+", name)]
    words = re.findall("[a-z]{3,}", name.lower())
    months = [n for n, month in enumerate(MONTHS, 1) if any(map(month.startswith, words))]
    years = [each for each in numbers if 1900 <= each <= 2199]
    if years:
        numbers.remove(years[0])
    return (years + [0])[0], (months + [0])[0], numbers


def in_order(periods, rounds):
    """By deadline, after the periods without one. Then as dates, if all are, and then by name."""
    dates = {period: date_parts(period) for period in periods}
    are_dates = all(year or month for year, month, _ in dates.values())
    is_day_first = all(rest[1] <= 12 for _, _, rest in dates.values() if len(rest) == 2)

    def key(period):
        deadline = rounds[period]["deadline"] if period in rounds else "0001-01-01T00:00:00Z"
        whole = re.sub(r"\.[0-9]+", "", deadline).replace("Z", "+00:00")
        year, month, rest = dates[period]
        if is_day_first and len(rest) == 2 and period.endswith(str(year)):
            rest = rest[::-1]
        parts = re.split("([0-9]+)", period)
        name = [int(part) if place % 2 else part for place, part in enumerate(parts)]
        return datetime.fromisoformat(whole), [year, month, *rest] if are_dates else [], name, period

    return sorted(periods, key=key)


def interval(cases, rounds, lowest, highest):
    """A 95% interval for the mean of (group, period, value) cases.

    Values are not independent within a group, within a period, or between periods that are near.
    """
    centre, size = mean([value for _, _, value in cases]), len(cases)

    def residuals(key):
        parts = defaultdict(list)
        for group, period, value in cases:
            parts[key(group, period)].append(value - centre)
        return {name: math.fsum(each) / size for name, each in parts.items()}

    def variance(parts):
        return math.fsum(each**2 for each in parts.values()) * len(parts) / (len(parts) - 1)

    if math.isinf(centre) or len(groups := residuals(lambda group, _: group)) < 2:
        return None
    square = t_quantile(len(groups) - 1) ** 2 * variance(groups)
    if (count := len(periods := residuals(lambda _, period: period))) > 1:
        # The equal-weighted cosine variance, and what a group shares across the periods.
        series = [periods[each] for each in in_order(periods, rounds)]
        waves = max(int(0.4 * count ** (2 / 3) + 1e-9), 2 if count >= 5 else 1)
        swings = [
            math.fsum(u * math.cos(math.pi * wave * (t + 0.5) / count) for t, u in enumerate(series))
            for wave in range(1, waves + 1)
        ]
        lasting = max(variance(groups) - variance(residuals(lambda *cell: cell)), 0)
        over_time = t_quantile(waves) ** 2 * 2 * mean([each**2 for each in swings])
        square = max(square, over_time + t_quantile(len(groups) - 1) ** 2 * lasting)
    return [max(centre - math.sqrt(square), lowest), min(centre + math.sqrt(square), highest)]


def sum_up(version, scored, ranges):
    """Each metric's mean and interval, from each scored question and its values.

    A mean is null if it is infinite, or if no question has a value for it.
    """
    result, intervals = dict.fromkeys(ranges), {}
    for metric, (lowest, highest) in ranges.items():
        if cases := [(*place_of(each), values[metric]) for each, values in scored if metric in values]:
            average = mean([value for _, _, value in cases])
            result[metric] = None if math.isinf(average) else average
            intervals[metric] = interval(cases, version.recipe["rounds"], lowest, highest)
    return {**result, "scored": len(scored), "intervals": intervals}


# Reading forecasts. Each function raises ValueError with the cause.


def given(row, key):
    if row.keys() - {"id", "forecaster", "privileged", "later_text"} != {key}:
        raise ValueError(f'its row needs "id" and "{key}", and nothing else')
    return row[key]


def number(value, lowest, highest):
    if type(value) not in (int, float) or not lowest <= value <= highest:
        raise ValueError(f"{value!r:.40} is not a number from {lowest} to {highest}")
    return float(value)


def distribution(chances, options):
    """A probability for each option in order. They must sum to 1 within 0.02, and are scaled."""
    if not isinstance(chances, dict) or chances.keys() != set(options):
        raise ValueError(f"it needs a value for each of {', '.join(options)}, and for no other")
    values = [number(chances[option], 0, 1) for option in options]
    total = math.fsum(values)
    if abs(total - 1) > 0.02 + 1e-12:
        raise ValueError(f"the values sum to {total:.6g}, not to 1")
    return [value / total for value in values] if abs(total - 1) > 1e-15 else values


def accuracy(chances, is_right):
    """Options that tie for the highest probability share the credit."""
    return mean([right for chance, right in zip(chances, is_right) if chance == max(chances)])


# Papers, fields and their terms. Dates are text, and every range leaves out its end.

from fnmatch import fnmatchcase

DEFAULT_SCOPE = "extended"


def is_settled(answer):
    return True


def is_scored(answer):
    return not answer["unscored"]


def place_of(question):
    return question["field"], question["period"]


def revealed_ids(version):
    return set()


def may_skip(recipe):
    return False


def spaced(text):
    """A text's tokens, which are its runs of ASCII letters and digits, between single spaces."""
    return b" %s " % b" ".join(re.findall(rb"[a-z0-9]+", text.encode(errors="replace").lower()))


@cache
def pattern(term):
    """A term that ends in * matches any token that begins so."""
    return spaced(term)[:-1] if term.rstrip().endswith("*") else spaced(term)


def matches(rule, text):
    """Whether a spaced text has one of a field's or direction's terms, and none of its not_terms."""

    def has(terms):
        return any(pattern(term) in text for term in terms)

    return has(rule["terms"]) and not has(rule.get("not_terms", ()))


def read_corpora(release, fields):
    """Each field's papers in order, as (date, id, spaced text). They must be those that match it."""
    rules, papers, held = release.recipe["corpus"], {}, {}
    for field in fields:
        rows = release.by_id(f"corpora/{field['id']}.jsonl")
        held[field["id"]] = set(rows)
        for id, row in rows.items():
            admitted = not rules["categories"] or set(rules["categories"]) & set(row["categories"])
            if not admitted or not rules["from"] <= row["date"] < rules["until"]:
                raise Failed(f"{id} is outside the recipe's dates or categories")
            if papers.setdefault(id, row) != row:
                raise Failed(f"{id} has different records in two corpora")
    corpora = {field["id"]: [] for field in fields}
    for id, row in papers.items():
        text = spaced(f"{row['title']} {row['abstract']}")
        for field in fields:
            belongs = matches(field, text)
            if belongs != (id in held[field["id"]]):
                raise Failed(f"corpora/{field['id']}.jsonl: the field's terms disagree about {id}")
            if belongs:
                corpora[field["id"]].append((row["date"], id, text))
    return {name: sorted(each) for name, each in corpora.items()}


def month_start(months):
    """The first day of a month, counted from January of the year 0."""
    return f"{months // 12:04}-{months % 12 + 1:02}-01"


def derive_scopes(recipe, fields, periods, questions, answers):
    def admits(patterns, name):
        return not patterns or any(fnmatchcase(name, each) for each in patterns)

    core, scopes = {field["id"] for field in fields if field["core"]}, defaultdict(list)
    for id, question in sorted(questions.items()):
        field, period = question["field"], question["period"]
        if period not in periods:
            scopes["auxiliary"].append(id)
        elif id in answers:
            scopes["extended"].append(id)
            if field in core:
                scopes["core"].append(id)
            for name, own in recipe.get("scopes", {}).items():
                if admits(own.get("fields"), field) and admits(own.get("periods"), period):
                    scopes[name].append(id)
        if period in recipe["rounds"] and question["setting"] == "forecast":
            scopes["round-" + period].append(id)
    return scopes


def require_derived(release, fields, periods, questions, answers):
    scopes = derive_scopes(release.recipe, fields, periods, questions, answers)
    require_same("questions.jsonl", release.questions, questions)
    require_same("references/answers.jsonl", release.answers, answers)
    require_same("scopes.json", release.scopes, scopes)
    return f"{len(questions)} questions and {len(answers)} answers follow from the papers."


# Research attention: which directions gain share within their field from one half-year to the next

from collections import Counter
from fractions import Fraction

KEYS = {"trend": "p_gain", "comparison": "probabilities", "shares": "shares"}


def half_year(period):
    """A period such as 2024H2, as a count of half-years."""
    return int(period[:4]) * 2 + int(period[5]) - 1


def window(half):
    return {"start": month_start(half * 6), "end": month_start(half * 6 + 6)}


def covered_papers(release, field, corpus):
    """For each half-year, how many of a field's papers have each set of directions."""
    name = f"memberships/{field['id']}.jsonl"
    published, expected, halves = release.by_id(name), {}, defaultdict(Counter)
    for date, id, text in corpus:
        if release.recipe["attention"]["labels"] == "derived":
            directions = sorted(each["id"] for each in field["directions"] if matches(each, text))
        else:
            directions = sorted(set(published[id]["directions"])) if id in published else []
        if directions:
            expected[id] = {"id": id, "date": date, "directions": directions}
            halves[int(date[:4]) * 2 + (date[5:7] > "06")][tuple(directions)] += 1
    require_same(name, published, expected)
    return halves


def moment(papers, direction, rival=None, power=1):
    """A mean over covered papers, in which one with k directions gives 1/k to each.

    With the defaults it is a direction's share. A rival's part counts against it.
    """
    total = sum(
        count * Fraction((direction in each) - (rival in each), len(each)) ** power
        for each, count in papers.items()
    )
    return Fraction(total, sum(papers.values()) or 1)


def is_decisive(earlier, later, direction, rival=None):
    """Whether the change exceeds 1.96 standard errors."""
    squared_error = sum(
        (moment(each, direction, rival, 2) - moment(each, direction, rival) ** 2) / sum(each.values())
        for each in (earlier, later)
    )
    change = moment(later, direction, rival) - moment(earlier, direction, rival)
    return change**2 > Fraction(196, 100) ** 2 * squared_error


def derive_answer(question, earlier, later, is_void):
    task, directions = question["task"], question["directions"]

    def shares(papers):
        own = {id: moment(papers, id) for id in directions}
        scale = sum(own.values()) if task == "shares" else 1
        return {id: share / (scale or 1) for id, share in own.items()}

    def spelt(share, papers):
        return f"{share.numerator}/{share.denominator}" if papers else None

    before, after = shares(earlier), shares(later)
    change = {id: after[id] - before[id] for id in directions}
    ranked = sorted(directions, key=lambda id: (-change[id], id))
    best, accepted, unscored, decisive = change[ranked[0]], [], None, False
    if is_void or not earlier or not later:
        unscored = "void" if is_void else "empty_window"
    elif task == "shares":
        unscored = "no_change" if len(set(after.values())) == 1 else None
    elif task == "trend" and best == 0:
        unscored = "no_change"
    else:
        winners = [id for id in ranked if change[id] == best]
        accepted = winners if task == "comparison" else ["gain" if best > 0 else "loss"]
        decisive = is_decisive(earlier, later, *ranked[:2])
    return {
        "id": question["id"],
        "accepted": accepted,
        "unscored": unscored,
        "decisive": decisive,
        "covered": {"earlier": sum(earlier.values()), "later": sum(later.values())},
        "shares": [
            {"direction": id, "earlier": spelt(before[id], earlier), "later": spelt(after[id], later)}
            for id in directions
        ],
    }


def derive_questions(recipe, field, halves):
    rules, corpus = recipe["attention"], recipe["corpus"]
    # Directions are chosen by their shares of the half-year before the first period.
    basis = half_year(rules["periods"][0]) - 1
    ids = [each["id"] for each in field["directions"]]
    largest = sorted(ids, key=lambda id: (-moment(halves[basis], id), id))
    selected = field["selected"] or largest[:3]
    shown = {"trend": [[id] for id in selected], "comparison": [selected], "shares": [largest[:8]]}
    for half in (basis, *map(half_year, rules["periods"])):
        period, earlier, later = f"{half // 2}H{half % 2 + 1}", window(half - 1), window(half)
        has_ended = later["end"] <= corpus["until"]
        cutoffs = {}
        if half != basis and (has_ended or period in recipe["rounds"]):
            cutoffs["forecast"] = later["start"]
        if has_ended and corpus["from"] <= earlier["start"]:
            cutoffs["state"] = later["end"]
        order = {id: sha256(f"{field['id']}/{period}/{id}".encode()) for id in ids}
        for setting, cutoff in cutoffs.items():
            for task in rules["tasks"]:
                for directions in shown[task]:
                    own = directions if task == "trend" else []
                    yield {
                        "id": "/".join([field["id"], setting, task, period, *own]),
                        "field": field["id"],
                        "task": task,
                        "setting": setting,
                        "period": period,
                        "cutoff": cutoff,
                        "earlier": earlier,
                        "later": later,
                        "directions": sorted(directions, key=order.get),
                    }


def derive(line):
    release, void = line[-1], set(amended(line, "voided_questions"))
    rules, questions, answers = release.recipe["attention"], {}, {}
    corpora = read_corpora(release, rules["codebooks"])
    for field in rules["codebooks"]:
        halves = covered_papers(release, field, corpora[field["id"]])
        for question in derive_questions(release.recipe, field, halves):
            id, half = question["id"], half_year(question["period"])
            questions[id] = question
            if question["later"]["end"] <= release.recipe["corpus"]["until"]:
                answers[id] = derive_answer(question, halves[half - 1], halves[half], id in void)
    said = require_derived(release, rules["codebooks"], rules["periods"], questions, answers)
    imported = " Their directions were imported, and are taken as published."
    return said + ("" if rules["labels"] == "derived" else imported)


def read_forecast(recipe, question, row):
    value = given(row, KEYS[question["task"]])
    if question["task"] == "trend":
        return [number(value, 0, 1), 1 - value]
    return distribution(value, question["directions"])


def spearman(ours, theirs):
    """The correlation of ranks, with ties given their mean rank. It is 0 if all of one are tied."""
    x, y = ([sum((a > b) - (a < b) for b in each) for a in each] for each in (ours, theirs))
    lengths = math.hypot(*x) * math.hypot(*y)
    return sum(a * b for a, b in zip(x, y)) / lengths if lengths else 0.0


def values_of(question, answer, chances):
    if question["task"] == "shares":
        return {"spearman": spearman(chances, [Fraction(each["later"]) for each in answer["shares"]])}
    is_trend = question["task"] == "trend"
    options = ["gain", "loss"] if is_trend else question["directions"]
    is_right = [option in answer["accepted"] for option in options]
    values = {"accuracy": accuracy(chances, is_right)}
    if answer["decisive"]:
        values["decisive_accuracy"] = values["accuracy"]
    if sum(is_right) == 1:
        squares = [(chance - right) ** 2 for chance, right in zip(chances, is_right)]
        values["brier"] = squares[0] if is_trend else math.fsum(squares)
    return values


def score_cases(version, cases, request):
    if request.judgments:
        raise Invalid("--judgments is for a release of ideas")
    tasks, results = defaultdict(list), {}
    for question, chances in cases:
        answer = version.answers[question["id"]]
        values = None if answer["unscored"] else values_of(question, answer, chances)
        tasks[f"{question['setting']}/{question['task']}"].append((question, values))
    for task, rows in sorted(tasks.items()):
        scored = [(question, values) for question, values in rows if values]
        ranges = {
            "accuracy": (0, 1),
            "decisive_accuracy": (0, 1),
            "brier": (0, 1 if task.endswith("trend") else 2),
            "spearman": (-1, 1),
        }
        results[task] = sum_up(version, scored, ranges) | {
            "unscored": len(rows) - len(scored),
            "brier_scored": sum("brier" in values for _, values in scored),
            "decisive": sum("decisive_accuracy" in values for _, values in scored),
        }
    return results


# The two commands


def require_kept(child, kind, then, now):
    declared = (child.amendment or {}).get(kind, {})
    excused = {*declared.get("added", ()), *declared.get("changed", ()), *declared.get("removed", ())}
    for key, value in then.items():
        if now.get(key) != value and key not in excused:
            raise Failed(f"the {kind[:-1]} {key} was changed, and no amendment declares it")


def check(line):
    release = line[-1]
    for name in release.hashes:
        release.read(name)
    stated = release.dataset["files"]
    require_same("dataset.json", stated, {name: release.hashes.get(name) for name in stated})
    for parent, child in zip(line, line[1:]):
        rounds = parent.recipe["rounds"]
        final = {id: each for id, each in parent.answers.items() if is_settled(each)}
        asked = {name: parent.scopes.get(name) for name in (f"round-{each}" for each in rounds)}
        require_kept(child, "questions", parent.questions, child.questions)
        require_kept(child, "answers", final, child.answers)
        require_kept(child, "scopes", asked, child.scopes)
        require_kept(child, "rounds", rounds, child.recipe["rounds"])
    return {
        "verdict": "ok",
        "checked": f"{len(release.hashes)} files hash as listed. {derive(line)}",
        "not_checked": "Signatures, timestamps, rosters, unlisted files, and the rules of earlier versions",
    }


def as_committed(line, scope):
    """Answers that were withheld rank as they were first revealed."""
    today = copy.copy(line[-1])
    if first := next((each for each in line if revealed_ids(each)), None):
        fixed = revealed_ids(first)
        ids = set(today.scopes.get(scope, ())) - fixed | fixed.intersection(first.scopes.get(scope, ()))
        today.scopes = today.scopes | ({scope: sorted(ids)} if ids else {})
        today.questions = today.questions | {id: first.questions[id] for id in fixed}
        today.answers = today.answers | {id: first.answers[id] for id in fixed}
    return today


def as_ranked(line, scope):
    """A round ranks under the rules that it opened with, and under its first final answers."""
    round = scope.removeprefix("round-")
    if round == scope or round not in line[-1].recipe["rounds"]:
        return as_committed(line, scope)
    if round in amended(line, "voided_rounds"):
        raise Invalid(f"the round {round} was voided")
    settled = {}
    for version in line:
        settled = {id: each for id, each in version.answers.items() if is_settled(each)} | settled
        if round in version.recipe["rounds"] and settled.keys() >= set(version.scopes[scope]):
            break
    first = copy.copy(version)
    first.answers = version.answers | settled
    return first


def read_rows(data, name, questions):
    rows = {}
    for place, text in enumerate(data.splitlines(), 1):
        try:
            row = parse(text) if text.strip() else None
        except (ValueError, RecursionError) as error:
            raise Invalid(f"{name}:{place}: this is not JSON Lines: {error}") from None
        if text.strip():
            id = row.get("id") if isinstance(row, dict) else None
            if not isinstance(id, str) or id not in questions or id in rows:
                raise Invalid(f"{name}:{place}: {id!r:.100} is repeated, or is no question's id")
            rows[id] = place, row
    return rows


def score(line, options):
    release, scope, name = line[-1], options.scope, options.submission
    first = as_ranked(line, scope)
    if scope not in first.scopes:
        raise Invalid(f"there is no scope {scope!r}; choose from {', '.join(first.scopes)}")
    ids = first.scopes[scope]
    if first.answers.keys().isdisjoint(ids):
        raise Invalid(f"the scope {scope} has no answers in this release")
    with open(name, "rb") as file:
        data = file.read()
    rows = read_rows(data, name, first.questions)

    def results(version, is_first):
        """Beside the first results, the amended ones cover whatever can still be scored."""
        cases = []
        for id in ids if is_first else filter(version.answers.__contains__, ids):
            question, (place, row) = version.questions[id], rows.get(id, (0, None))
            counts = id in version.answers and is_scored(version.answers[id])
            if not row and counts and not may_skip(version.recipe):
                raise Invalid(f"{name}: there is no forecast for {id}")
            try:
                cases.append((question, row and read_forecast(version.recipe, question, row)))
            except ValueError as error:
                if is_first:
                    raise Invalid(f"{name}:{place}: {id}: {error}") from None
        return score_cases(version, cases, Request(line, options, sha256(data), is_first))

    if rows.keys().isdisjoint(ids):
        raise Invalid(f"{name}: it holds no forecast for a question of the scope {scope}")
    since = line[[each.digest for each in line].index(first.digest) + 1 :]
    before, today = (
        [(each.questions.get(id), each.answers.get(id)) for id in each.scopes.get(scope, ())]
        for each in (first, release)
    )
    is_amended = before != today or amended(since, "rules")
    return {
        "scope": scope,
        "results": results(first, is_first=True),
        "amended": {"results": results(release, is_first=False)} if is_amended else None,
    }


class Request:
    """What is being scored. `submission` is the hash of its file."""

    def __init__(self, line, options, submission, is_first):
        self.line, self.submission, self.is_first = line, submission, is_first
        self.scope, self.judgments = options.scope, options.judgments


def describe(results):
    for task, result in results.items():
        yield f"{task}: {result['scored']} scored"
        for metric, span in result["intervals"].items():
            value = "infinite" if result[metric] is None else f"{result[metric]:.4f}"
            yield f"  {metric:18} {value}" + (" (95%: {:.4f} to {:.4f})".format(*span) if span else "")


def in_words(report):
    yield f"{report['release']}, by the score.py of foreseal {report['tool_version']}"
    if report["synthetic"]:
        yield "SYNTHETIC data: it says nothing about the world."
    yield from (f"Amended in {each}" for each in report["amendments"])
    if "verdict" in report:
        yield from (f"OK: {report['checked']}", f"Not checked: {report['not_checked']}")
        return
    yield f"Scope {report['scope']}. Nothing here shows when the forecasts were made."
    yield from describe(report["results"])
    if report["amended"]:
        yield "The scores above rank. Under the amended answers they would be:"
        yield from describe(report["amended"]["results"])


def say(text, file=sys.stdout):
    """No file's text may drive the terminal."""
    print(re.sub("[^ -~]", lambda char: ascii(char[0])[1:-1], text), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("submission", nargs="?", help="forecasts as JSON Lines; see README.md")
    parser.add_argument("--check", action="store_true", help="check the release itself")
    parser.add_argument("--digest", help="the digest that you expect, as sha256:HEX")
    parser.add_argument("--scope", default=DEFAULT_SCOPE, help="default: %(default)s")
    parser.add_argument("--judgments", metavar="DIR", help="for ideas: what `foreseal judge` wrote")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    options = parser.parse_args()
    if options.check == bool(options.submission):
        parser.error("give either a SUBMISSION or --check")
    try:
        line = read_lineage()
        release = line[-1]
        if options.digest not in (None, release.digest, release.digest.removeprefix("sha256:")):
            raise Failed(f"the digest is {release.digest}, not {options.digest}")
        records = [each.amendment for each in line if each.amendment]
        report = {
            "release": release.digest,
            "tool_version": release.dataset["tool_version"],
            "synthetic": release.recipe["dataset"]["synthetic"],
            "amendments": [f"version {each['version']}: {each['reason']}" for each in records],
            **(check(line) if options.check else score(line, options)),
        }
    except (Invalid, OSError) as error:
        say(f"error: {error}", sys.stderr)
        return 2
    except (Failed, LookupError, TypeError, ValueError) as error:
        cause = error if isinstance(error, Failed) else f"a file is malformed: {error!r}"
        say(f"FAILED: {cause}", sys.stderr)
        return 1
    for text in json.dumps(report, indent=2).split("\n") if options.json else in_words(report):
        say(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
