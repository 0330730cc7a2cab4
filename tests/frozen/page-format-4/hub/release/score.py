"""Check this release, or score a submission on it, with nothing but Python 3.9 or later.

    python -I score.py --check [--digest DIGEST]
    python -I score.py SUBMISSION [--scope SCOPE] [--where KEY=VALUE] [--json]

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


def hash_of_file(path):
    """A corpus may not fit in memory."""
    if not os.path.isfile(path):
        raise Failed(f"{path}: there is no such file")
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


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


def interval(cases, order, lowest, highest):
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
        series = [periods[each] for each in order if each in periods]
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
    # Whether names are dates is told from all of them, so that no slice changes their order.
    order = in_order({place_of(each)[1] for each in version.questions.values()}, version.recipe["rounds"])
    for metric, (lowest, highest) in ranges.items():
        if cases := [(*place_of(each), values[metric]) for each, values in scored if metric in values]:
            average = mean([value for _, _, value in cases])
            result[metric] = None if math.isinf(average) else average
            intervals[metric] = interval(cases, order, lowest, highest)
    return {**result, "scored": len(scored), "intervals": intervals}


# Reading forecasts. Each function raises ValueError with the cause.


def json_lines(data, name):
    """Each row with the number of its line."""
    for place, text in enumerate(data.splitlines(), 1):
        try:
            if text.strip():
                yield place, parse(text)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"{name}:{place}: this is not JSON Lines: {error}") from None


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


# Questions whose answers the maintainer asserts: binary ones, choices, numbers, thresholds and text

import csv
import string
import unicodedata
import zipfile
from collections import Counter, namedtuple
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from operator import mul

DEFAULT_SCOPE = "all"
NOUN = "prediction"
ANY = (0, math.inf)
RANGES = {
    "binary": {"brier": (0, 1), "log": ANY, "accuracy": (0, 1)},
    "choice": {"brier": (0, 2), "log": ANY, "accuracy": (0, 1), "rps": ANY},
    "number": {"wis": ANY, "ae_median": ANY, "crps": ANY},
    "samples": {"crps": ANY},
    "mean": {"se_mean": ANY},
    "median": {"ae_median": ANY},
    "cdf": {"rps": ANY},
}
# The types for which an entry may give a plain answer.
ANSWERABLE = ("binary", "choice", "text")


def is_settled(answer):
    return answer["status"] != "provisional"


def is_scored(answer):
    return answer["status"] != "void"


def place_of(question):
    return question["group"], question["round"] or ""


def may_skip(recipe):
    return recipe["questions"]["optional"]


def revealed_ids(version):
    rules = version.recipe["questions"]
    scopes = rules["withhold"] if rules.get("salt") else ()
    return {id for name in scopes for id in version.scopes[name]}


def accepted(answer):
    return [answer["answer"], *answer.get("also", ())]


def fits(question, answer):
    value = answer["answer"]
    if answer["status"] == "void" or value is None:
        return answer["status"] == "void" and value is None
    if question["type"] == "choice":
        return value in question["options"]
    if question["type"] == "cdf":
        return value in (*question["options"], "above")
    if question["type"] == "text":
        return all(isinstance(each, str) and each for each in accepted(answer))
    return 0 <= float(value) <= 1 if question["type"] == "binary" else math.isfinite(float(value))


def derive(line):
    release, scopes = line[-1], defaultdict(list)
    for id, question in sorted(release.questions.items()):
        round = question["round"]
        own = [f"round-{round}"] if round in release.recipe["rounds"] else []
        for name in ("all", *own, *question["scopes"]):
            scopes[name].append(id)
    require_same("scopes.json", release.scopes, scopes)
    for id, answer in release.answers.items():
        if id not in release.questions or not fits(release.questions[id], answer):
            raise Failed(f"references/answers.jsonl: the answer of {id} fits no question")
    return "Every answer fits its question. That they are true is the maintainer's word."


def add_options(parser):
    parser.add_argument("--allow-missing", action="store_true", help="score a missing answer as wrong")
    parser.add_argument("--column", action="append", metavar="KEY=NAME", help="such as answer=label")


# Plain answers, which are right or wrong

# An entry's answer as the release would store it, or None if it is blank or unusable.
Plain = namedtuple("Plain", "answer")
LETTERS = string.ascii_uppercase
TRUTHS = dict.fromkeys("yes y true 1 1.0".split(), "1") | dict.fromkeys("no n false 0 0.0".split(), "0")


def as_text(value):
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).strip().replace("\r\n", "\n")
    if value is None or value != value:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else json.dumps(value)


def said(rules, options, value):
    """What follows the last marker on its line, or else the whole text."""
    text = as_text(value)
    ends = [text.rfind(each) + len(each) for each in rules.get("output_after", ()) if each in text]
    if ends and text not in options:
        text = text[max(ends) :].split("\n")[0].strip()
    marked = re.findall("(?i)answer:(.*)", text) if options and text not in options else ()
    return marked[-1].strip() if marked else text


def by_letter(text, options):
    """C, (C) or C., perhaps with the option itself after it."""
    found = re.fullmatch(r"(?s)\(?([A-Za-z])(?:[.):]|\)\.)?(?:\s+(.+))?", text)
    option = found and dict(zip(LETTERS, options)).get(found[1].upper())
    return option if found and (found[2] is None or (found[2] == option and text not in options)) else None


def folded(name):
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", name.casefold())


def by_name(text, options):
    alike = {each for each in options if folded(each) == folded(text)}
    return text if text in options else alike.pop() if len(alike) == 1 else None


def chosen(text, options, way):
    if way == "index" and re.fullmatch("[0-9]{1,4}", text):
        return dict(enumerate(options)).get(int(text))
    is_ambiguous = text in options or any(re.fullmatch("[A-Za-z]", each) for each in options)
    may_be_a_letter = way in ("letter", "index") or not is_ambiguous
    return (by_letter(text, options) if may_be_a_letter else None) or by_name(text, options)


def amount(text):
    """A number's value. It may have a currency, commas between its thousands, and a full stop."""
    digits = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+"
    sign = "[+-]?[$\u20ac\xa3]?|[$\u20ac\xa3][+-]"
    found = re.fullmatch(
        rf"({sign}) ?((?:{digits})(?:[eE][+-]?[0-9]{{1,3}})?)\.?", text.replace("\u2212", "-")
    )
    return found and Decimal("-" * ("-" in found[1]) + found[2].replace(",", ""))


def words(text):
    bare = "".join(char for char in text.lower() if char not in string.punctuation)
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def read_plain(rules, question, value):
    if isinstance(value, Plain):
        return value
    text = "" if isinstance(value, (list, dict)) else said(rules, question["options"], value)
    if question["type"] == "choice":
        return Plain(chosen(text, question["options"], rules.get("answer_is")))
    if question["type"] == "binary":
        text = text.removesuffix(".")
        with suppress(ValueError):
            chance = chance_in(text)
            return Plain(str(int(chance))) if chance in (0, 1) else chance
        return Plain(TRUTHS.get(text.lower()))
    is_usable = text and (rules.get("match") != "number" or amount(text) is not None)
    return Plain(text if is_usable else None)


def marks(rules, question, right, answer):
    match = rules.get("match") if question["type"] == "text" else None
    if question["type"] == "binary" and right[0] not in ("0", "1"):
        return {}
    if answer is None:
        return {"accuracy": 0.0} | ({"f1": 0.0} if match == "words" else {})
    key = {"number": amount, "words": words}.get(match, str)
    values = {"accuracy": float(key(answer) in map(key, right))}
    if match == "words":
        ours = Counter(words(answer))
        pairs = [(sum((ours & Counter(each)).values()), len(each)) for each in map(words, right)]
        values["f1"] = max(shared and 2 * shared / (sum(ours.values()) + size) for shared, size in pairs)
    return values


# Files: tables, one object from id to answer, and the logs of harnesses

KEYS = ("p", "probabilities", "quantiles", "answer", "output")
# A row has these only for a question of that type, since beside another key they may be notes.
OF_NUMBERS = ("samples", "mean", "median", "cdf")
LONG_COLUMNS = {"option": ("probability", "probabilities"), "quantile": ("value", "quantiles")}
LIKE_OUTPUT = ("prediction", "predictiontext", "pred", "response", "completion", "generation")


def rows_in(data, version, options):
    name = options.submission
    try:
        if data.startswith(b"PK"):
            return from_log(inspect_samples(*unzipped(data)), version, options)
        if data.startswith(b"PAR1"):
            return from_table(parquet_rows(data), version, options, is_csv=False)
        text = data.decode(json.detect_encoding(data))
        if not text.lstrip().startswith(("{", "[")):
            return from_table(csv_rows(text), version, options, is_csv=True)
        try:
            whole = parse(text)
        except ValueError:
            whole = None
        if isinstance(whole, dict) and {"eval", "plan"} <= whole.keys():
            return from_log(inspect_samples(whole, whole.get("samples") or ()), version, options)
        if isinstance(whole, dict) and "id" not in whole and version.questions.keys() & whole.keys():
            whole = [{"id": id, "answer": answer} for id, answer in whole.items()]
        rows = list(enumerate(whole, 1) if isinstance(whole, list) else json_lines(text.encode(), name))
        if rows and isinstance(rows[0][1], dict) and {"doc_id", "doc", "resps"} <= rows[0][1].keys():
            return from_log(harness_samples(row for _, row in rows), version, options)
        return from_table(rows, version, options, is_csv=False)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error) as error:
        raise Invalid(f"{name}: this cannot be read: {error}") from None


def parquet_rows(data):
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise ValueError("Parquet needs the package pyarrow; install it, or save the table as CSV") from None
    for place, row in enumerate(ParquetFile(io.BytesIO(data)).read().to_pylist(maps_as_pydicts="strict"), 1):
        for key, cell in row.items():
            if isinstance(cell, dict):  # each row has the keys of all rows
                row[key] = {part: value for part, value in cell.items() if value is not None}
        yield place, row


def column_key(name):
    return re.sub(r"[\W_]", "", name.lower())


def csv_rows(text):
    csv.field_size_limit(1 << 23)
    delimiter = max(",;\t", key=text.split("\n")[0].count)
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    header = next(reader, [])
    if len(set(header)) < len(header):
        raise ValueError("two columns have one name")
    for cells in filter(any, reader):
        if len(cells) != len(header):
            raise ValueError(f"line {reader.line_num} has {len(cells)} cells under {len(header)} columns")
        if delimiter != "," and "value" in map(column_key, header):
            raise ValueError("1.250 could mean two numbers here; put commas between the cells")
        yield reader.line_num, dict(zip(header, cells))


def own_keys(row, named, recipes, further):
    """A row under our keys. The user's names go first, then ours, and then the recipe's."""
    cells = {column_key(name): value for name, value in row.items()}
    if lacking := [name for name in named.values() if column_key(name) not in cells]:
        raise ValueError(f"a row has no column {lacking[0]!r}")
    own = {key: cells.pop(column_key(name)) for key, name in named.items()}
    if own.keys() - {"id"}:
        cells = {key: value for key, value in cells.items() if key not in ("answer", "output")}
    usual = ("id", *KEYS, *LONG_COLUMNS, "probability", "value", *further)
    own = {key: cells[key] for key in usual if key in cells} | own
    if own.keys() <= {"id"}:
        outputs = [cells.pop(name) for name in LIKE_OUTPUT if name in cells]
        if len(outputs) > 1:
            raise ValueError("several columns could be the output; name one with --column")
        own |= {"output": outputs[0]} if outputs else {}
    for key, is_lacking in (("id", "id" not in own), ("answer", own.keys() <= {"id"})):
        if is_lacking and column_key(recipes.get(key, "")) in cells.keys() - {""}:
            own[key] = cells.pop(column_key(recipes[key]))
    filled = {key: value for key, value in own.items() if value is not None and as_text(value)}
    if "answer" in own and filled.keys() <= {"id", "answer", "output"} and named.keys() <= {"id"}:
        for name in cells:  # `answer` may be a copy of the right ones
            is_suspect = re.search("pred|output|respon|complet|generat|guess|.answer|answer.", name)
            if is_suspect and not re.search("token|time|length|at$|start$", name):
                raise ValueError(f"the column {name} could hold the answers too; name one with --column")
    if filled.keys() <= {"id"} and own.keys() & {"answer", "output"}:
        filled["answer"] = ""
    if type(filled.get("id")) in (int, float, str):
        filled["id"] = as_text(filled["id"])
    return filled


def chance_in(text):
    return number(float(text[:-1] + "e-2" if text.endswith("%") else text.replace(",", ".")), 0, 1)


def known_id(id, cells, version):
    """pandas saves the id 7 as 7.0. A row that repeats its question must have the one with its id."""
    id = id if id in version.questions else re.sub(r"^([0-9]+)\.0$", r"\1", id)
    rules = version.recipe["questions"]
    name = column_key(rules.get("columns", {}).get("text", "question"))
    is_a_test = rules.get("match") or rules.get("answer_is")
    for key, text in cells.items() if is_a_test and id in version.questions else ():
        is_repeated = column_key(key) == name and isinstance(text, str) and text.strip()
        if is_repeated and "".join(version.questions[id]["text"].split()) not in "".join(
            as_text(text).split()
        ):
            raise ValueError(f"the release asks another question as {id} than its row does")
    return id


def from_table(rows, version, options, is_csv):
    rules = version.recipe["questions"]
    if not all("=" in each for each in options.column or ()):
        raise Invalid("--column takes KEY=NAME, such as answer=label")
    named = dict(each.split("=", 1) for each in options.column or ())
    rows, found, spread = list(rows), [], {}
    if rows and isinstance(rows[0][1], dict) and "outputtypeid" in map(column_key, rows[0][1]):
        return list(from_hub(rows, version, named))
    types = {each["type"] for each in version.questions.values()}
    further = [key for key in OF_NUMBERS if key in types or (key == "samples" and "number" in types)]
    for place, cells in rows:
        row = own_keys(cells, named, rules.get("columns", {}), further) if isinstance(cells, dict) else {}
        if isinstance(row.get("id"), str):
            row["id"] = known_id(row["id"], cells, version)
            row = without_notes(row, version.questions.get(row["id"], {}).get("type"))
        if is_csv:
            readers = {"p": chance_in, "probability": chance_in}
            readers |= dict.fromkeys(("value", "mean", "median"), float)
            readers |= dict.fromkeys(("probabilities", "quantiles", "samples", "cdf"), parse)
            row = {key: readers.get(key, str)(value) for key, value in row.items()}
        if part := next((each for each in LONG_COLUMNS if each in row), None):
            value, key = LONG_COLUMNS[part]
            if (row["id"], key) not in spread:
                found.append((place, {"id": row["id"], key: spread.setdefault((row["id"], key), {})}))
            if as_text(row[part]) in spread[row["id"], key]:
                raise ValueError(f"line {place} repeats {row[part]!r}")
            spread[row["id"], key][as_text(row[part])] = row[value]
        else:
            found.append((place, row))
    if rules.get("answer_is") in (None, "option"):
        read_as_one_column(rules, [row for _, row in found], version.questions, is_csv)
    marks = (cells.get("later_text") for _, cells in rows if isinstance(cells, dict))
    if any(str(each).lower() == "true" for each in marks):
        return [(place, row | {"later_text": True}) for place, row in found]
    return found


def without_notes(row, type):
    is_bare = not row.keys() & {*KEYS, *LONG_COLUMNS}
    if type in OF_NUMBERS or (type == "number" and is_bare and "samples" in row):
        return {key: row[key] for key in ("id", type if type in OF_NUMBERS else "samples") if key in row}
    if type == "binary" and is_bare and "probability" in row:
        return {"id": row["id"], "p": row["probability"]}
    return {key: value for key, value in row.items() if key not in OF_NUMBERS}


HUB_TYPES = {"quantile": "number", "pmf": "choice", "sample": "samples"}


def from_hub(rows, version, named):
    """A forecast hub's own rows. Each finds its question by the columns that are its details."""
    rules, asked, forecasts, left_out = version.recipe["questions"], {}, {}, []
    names = {column_key(own): column_key(name) for name, own in named.items()}
    for question in version.questions.values():
        details = frozenset(question.get("details", {}).items())
        asked.setdefault((question["type"], details), []).append(question)
    known = frozenset().union(*(details for _, details in asked))
    for place, written in rows:
        row = {names.get(column_key(name), column_key(name)): cell for name, cell in written.items()}
        value = float(row.pop("value"))
        row = {name: str(cell) if hasattr(cell, "year") else as_text(cell) for name, cell in row.items()}
        task = {(name, row.get(column_key(name)) or "NA") for name in rules["details"]}
        task = {pair if pair in known else (pair[0], folded(pair[1])) for pair in task if pair[1] != "NA"}
        questions = asked.get((HUB_TYPES.get(row["outputtype"], row["outputtype"]), frozenset(task)), [])
        if len(questions) != 1:
            left_out.append(place)
            if questions or any(is_misspelt(*pair, known) for pair in task - known):
                raise ValueError(f"line {place} fits two questions, or spells a date or a place another way")
            continue
        question, part = questions[0], row["outputtypeid"]
        if question["type"] == "number":
            part = repr(round(float(f"{float(part):.7g}"), 9))
            if float(part) not in levels_of(rules, question):
                continue
        elif question["options"]:
            part = by_name(part, question["options"]) or part
        _, parts = forecasts.setdefault(question["id"], (place, {}))
        if (part := "" if question["type"] in ("mean", "median") else part) in parts:
            raise ValueError(f"line {place} repeats {part!r}")
        parts[part] = value
    if left_out:
        say(f"warning: {len(left_out)} rows are for no question here, such as line {left_out[0]}", sys.stderr)
    for id, (place, parts) in forecasts.items():
        type = version.questions[id]["type"]
        key = {"number": "quantiles", "choice": "probabilities"}.get(type, type)
        yield place, {"id": id, key: list(parts.values()) if type == "samples" else parts.get("", parts)}


@cache
def is_misspelt(name, value, known):
    """A date that is not written YYYY-MM-DD, or a code that has lost its zeros."""
    values, day = [each for key, each in known if key == name], r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    if values and re.fullmatch(day, values[0]):
        return not re.fullmatch(day, value)
    return any(folded(each).lstrip("0") == value.lstrip("0") for each in values)


def read_as_one_column(rules, rows, questions, is_csv):
    """B may be an option or a letter, and 1 an option or a place. The other rows tell, or none does."""
    picks = []
    for row in rows:
        key = "answer" if "answer" in row else "output"
        question = questions.get(row["id"]) if isinstance(row.get("id"), str) else None
        if question and question["options"] and as_text(row.get(key)):
            picks.append((row, key, question["options"], said(rules, question["options"], row[key])))
    may_be_places = all(
        key == "answer" and (is_csv or not isinstance(row[key], str)) for row, key, *_ in picks
    )
    if may_be_places and not rules.get("answer_is"):
        themselves = [by_name(text, options) for *_, options, text in picks]
        ways = [list(map(str, range(first, 1000))) for first in (0, 1)] + [LETTERS] * all(themselves)
        for names in ways:
            others = [dict(zip(names, options)).get(text.upper()) for *_, options, text in picks]
            if all(others) and others != themselves:
                raise ValueError("its answers may be the options, or their places; give them as text in JSON")
    kinds = Counter(
        (bool(by_letter(text, options)), bool(by_name(text, options))) for *_, options, text in picks
    )
    if kinds[True, False] > kinds[False, True]:
        for row, key, options, text in picks:
            row[key] = by_letter(text, options) or row[key]


# What a model was asked and what it gave. One of `fields` is the question, or in a template holds it.
Sample = namedtuple("Sample", "id row fields is_templated shown prompt lists output candidates")


def texts_in(value):
    if isinstance(value, (dict, list)):
        return [
            text for each in (value.values() if isinstance(value, dict) else value) for text in texts_in(each)
        ]
    return [] if value is None else [str(value)]


def harness_samples(rows):
    """From lm-evaluation-harness, which writes each once for every filter."""
    samples = {}
    for row in rows:
        doc, asked = row["doc"], row["arguments"]
        asked = [list(each.values()) for each in asked.values()] if isinstance(asked, dict) else asked
        output, candidates = row["resps"][0][0], []
        if not isinstance(output, str):
            weighed = [
                (float(reply[0][0]), each[1].strip()) for each, reply in zip(asked, row["resps"]) if each[0]
            ]
            candidates = [text for _, text in weighed]
            output = (
                "" if any(math.isnan(each) for each, _ in weighed) else max(weighed, key=lambda w: w[0])[1]
            )
        lists = [list(map(str, each)) for each in doc.values() if isinstance(each, list)]
        id, prompt = str(doc.get("id", "")), " ".join(texts_in(asked[0][0]))
        sample = Sample(id, row["doc_id"], texts_in(doc), False, [prompt], prompt, lists, output, candidates)
        if samples.setdefault(json.dumps([row["doc_id"], doc]), sample) != sample:
            raise ValueError(f"the sample {row['doc_id']} has two outputs")
    return samples.values()


def unzipped(data):
    """The header and the samples of an Inspect log. Before Python 3.14, its zstd takes a package."""
    with suppress(ImportError):
        import zipfile_zstd  # noqa: F401  Inspect installs it
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = dict.fromkeys(archive.namelist())
        header = parse(archive.read("header.json" if "header.json" in names else "_journal/start.json"))
        return header, [
            parse(archive.read(each)) for each in names if re.fullmatch(r"samples/.+\.json", each)
        ]
    except NotImplementedError:
        raise ValueError(
            "run this where Inspect is installed, or use `inspect log convert --to json`"
        ) from None
    except (zipfile.BadZipFile, KeyError):
        raise ValueError("it is no log of Inspect; save a table as CSV") from None


def inspect_samples(header, samples):
    """Those of the first epoch. One that ended in an error is missing."""
    for sample in (each for each in samples if each["epoch"] == 1 and not each.get("error")):

        def words_of(message, attached=sample.get("attachments") or {}):
            content = message["content"]
            parts = (
                [content] if isinstance(content, str) else [p["text"] for p in content if p["type"] == "text"]
            )
            return "\n".join(attached.get(each.removeprefix("attachment://"), each) for each in parts)

        asked = sample["input"]
        asked = [{"role": "user", "content": asked}] if isinstance(asked, str) else asked
        last = [words_of(each) for each in asked if each["role"] == "user"][-1:]
        if header["eval"]["task"] == "foreseal/forecast" and "null" in last[0].rsplit("\n", 1)[-1]:
            raise ValueError("its replies are forms; make a submission of it with `foreseal collect`")
        metadata, choices = sample.get("metadata") or {}, sample.get("choices") or []
        id = str(metadata["id"]) if "id" in metadata else sample["id"]
        shown = [*map(words_of, asked), *choices, *texts_in(metadata)]
        output = "".join(words_of(each["message"]) for each in (sample["output"].get("choices") or [])[:1])
        prompt = "\n".join(
            words_of(each) for each in sample.get("messages") or asked if each["role"] == "user"
        )
        yield Sample(id, None, last, True, shown, prompt, [choices], output, [])


@cache
def spaced(text):
    return " " + " ".join(re.findall(r"\w+|[^\w\s]", unicodedata.normalize("NFC", text))) + " "


def stands_whole(text, sample):
    """Whether a template has it as a sentence or a line, so that 1 + 1 is not found in 1 + 1 * 3."""
    lines = [f" .{spaced(line)}. " for line in sample.fields[0].split("\n")]
    first, last, stops = spaced(text.split("\n")[0]), spaced(text.split("\n")[-1]), '.:?!"'
    begins = text[0].isupper() or any(f" {stop}{first}" in line for stop in stops for line in lines)
    ends = text[-1] in stops or any(f"{last}{stop} " in line for stop in stops for line in lines)
    return begins and ends and spaced(text) in spaced(sample.fields[0])


def from_log(samples, version, options):
    """Each sample's question is told by its words, and the harness's own verdict is never read."""
    rules, questions, by_text, rows = version.recipe["questions"], version.questions, defaultdict(list), {}
    for id in sorted(questions, key=lambda id: (len(id), id)):
        by_text[spaced(questions[id]["text"])].append(id)
    preferred = set(version.scopes.get(options.scope or "test", ()))
    for place, sample in enumerate(samples, 1):
        fields = list(map(spaced, sample.fields))
        whole = "|".join(fields + list(map(spaced, sample.shown)))

        def parts(id):
            question = questions[id]
            return [
                spaced(each)
                for each in (question["text"], question.get("context"), *question["options"])
                if each
            ]

        def is_asked(id):
            text = spaced(questions[id]["text"])
            has_text = text in fields or (sample.is_templated and stands_whole(questions[id]["text"], sample))
            return has_text and all(each in whole for each in parts(id))

        def closeness(id):
            text = parts(id)[0]
            end = "|".join(fields).rfind(text) + len(text)
            return text in fields, end, len("".join(parts(id))), id not in rows, id in preferred

        numbered = [f"{split}{sample.row}" for split in ("", "dev-", "test-", "train-", "validation-")]
        named = (
            [sample.id]
            if sample.id in questions
            else [e for e in numbered if e in questions and e not in rows]
        )
        fitting = list(filter(is_asked, named))
        if not fitting:
            fitting = [id for each in fields for id in by_text.get(each, ()) if is_asked(id)]
            if sample.is_templated and not fitting:
                fitting = [
                    id for text in by_text if text in fields[0] for id in by_text[text] if is_asked(id)
                ]
            fitting *= len({questions[id].get("image") for id in fitting}) == 1
        if not fitting or (id := max(fitting, key=closeness)) in rows:
            raise ValueError(f"its sample {place} is no question of this release, or repeats one")
        rows[id] = place, {"id": id, "answer": logged_answer(rules, questions[id], sample)}
    return rows.values()


def as_lettered(options, sample):
    """The options under A, B and so on in the last listing of a prompt, if it has one."""
    text, shown, own = spaced(sample.prompt), [], {spaced(each): each for each in options}
    if not all(each in text for each in own):  # the log did not keep the whole prompt
        orders = {tuple(own.get(spaced(option), "") for option in each) for each in sample.lists}
        whole = [list(each) for each in orders if sorted(each) == sorted(options)]
        return whole[0] if len(whole) == 1 else None
    for letter in LETTERS[: len(options)]:
        rests = (text[mark.end() :] for mark in re.finditer(rf" {letter} [.):\]](?= )", text))
        found = [[each for each in options if rest.startswith(spaced(each))] for rest in rests]
        shown.append(max([[""], *filter(None, found)][-1], key=lambda each: len(spaced(each))))
    return shown if sorted(shown) == sorted(options) else None


def logged_answer(rules, question, sample):
    options = question["options"]
    if len(set(sample.candidates)) == 1:
        raise ValueError("its likelihoods are not those of several answers")
    if not options:
        return sample.output
    shown, own = as_lettered(options, sample), {spaced(each): each for each in options}
    weighs_letters = shown and sample.candidates == list(LETTERS[: len(options)])
    if not weighs_letters and set(map(spaced, sample.candidates)) == own.keys():
        return Plain(own.get(spaced(sample.output)))

    def read(output):
        text = said(rules, options, output)
        if not shown and text not in options and by_letter(text, options):
            raise ValueError(f"its prompt for {question['id']} does not show which option a letter is")
        return chosen(text, shown, "letter") if shown else by_name(text, options)

    if not all(map(read, sample.candidates)):
        raise ValueError(f"it weighs something that is no option of {question['id']}")
    return Plain(read(sample.output))


def own_scope(version, rows):
    """The one split that an entry is plainly for, or else the default scope."""
    forecast_keys = {"p", "probabilities", "quantiles", *OF_NUMBERS}
    gives_answers = not any(row.keys() & forecast_keys for _, row in rows.values())
    for name in ("train", "validation", "dev", "test") if gives_answers else ():
        ids = set(version.scopes.get(name, ()))
        if rows and ids.issuperset(rows) and len(ids) < len(version.questions):
            return name
    return DEFAULT_SCOPE


# Forecasts


def distinct(question):
    return list(dict.fromkeys(question["options"]))


def certain(question, plain):
    """A plain answer as a forecast, which it is in a round and among probabilities."""
    if question["type"] == "text" or not isinstance(plain, Plain):
        return plain
    if plain.answer is None:
        raise ValueError(f"the answer must be one of {', '.join(distinct(question) or ('yes', 'no'))}")
    if question["type"] == "binary":
        return float(plain.answer)
    return [float(option == plain.answer) for option in distinct(question)]


def read_forecast(recipe, question, row):
    if row.keys() & {"p", "probabilities", "quantiles"}:
        row = {key: value for key, value in row.items() if key != "output"}
    key = "output" if "output" in row else "answer"
    if question["type"] == "text" or (question["type"] in ANSWERABLE and key in row):
        plain = read_plain(recipe["questions"], question, given(row, key))
        wants_chances = recipe["dataset"].get("rank_by") in ("brier", "log", "rps")
        return certain(question, plain) if wants_chances or question["round"] in recipe["rounds"] else plain
    if question["type"] == "binary":
        return number(given(row, "p"), 0, 1)
    if question["type"] == "choice":
        return distribution(given(row, "probabilities"), distinct(question))
    if question["type"] == "cdf":
        chances = given(row, "cdf")
        if not isinstance(chances, dict) or chances.keys() != set(question["options"]):
            raise ValueError("it needs a value for each threshold, and for no other")
        return rising([number(chances[each], 0, 1) for each in question["options"]])
    if question["type"] == "mean":
        return number(given(row, "mean"), -1e50, 1e50)
    rules = recipe["questions"]
    if question["type"] == "median":
        return on_scale(rules, given(row, "median"))
    levels = levels_of(rules, question)
    if question["type"] == "samples" or "samples" in row or recipe["dataset"].get("rank_by") == "crps":
        if not isinstance(samples := given(row, "samples"), list) or not samples:
            raise ValueError("its samples must be a list of one or more numbers")
        scaled = [on_scale(rules, each) for each in samples]
        between = [on_scale(rules, quantile_of(sorted(samples), level)) for level in levels]
        return Numbers(dict(zip(levels, between)), sorted(scaled))
    quantiles = given(row, "quantiles")
    if not isinstance(quantiles, dict) or sorted(map(float, quantiles)) != levels:
        raise ValueError(f"it needs a value for each of the levels {levels}, and for no other")
    values = rising([number(quantiles[key], -1e100, 1e100) for key in sorted(quantiles, key=float)])
    return Numbers({level: on_scale(rules, each) for level, each in zip(levels, values)}, [])


# A forecast of a number, on the recipe's scale: its quantiles by level, and any samples in order.
Numbers = namedtuple("Numbers", "quantiles samples")


def levels_of(rules, question):
    return question.get("quantiles") or rules["quantiles"]


def rising(values):
    if values != sorted(values):
        raise ValueError("its values may not decrease")
    return values


def on_scale(rules, value):
    value = number(value, -1e100, 1e100)
    if rules.get("scale") == "log" and value <= -1:
        raise ValueError(f"{value} has no ln(1 + x)")
    return math.log1p(value) if rules.get("scale") == "log" else value


def quantile_of(samples, level):
    place = level * (len(samples) - 1)
    low, high = samples[math.floor(place)], samples[math.ceil(place)]
    return min(low + place % 1 * (high - low), high)


def crps(samples, y):
    """The mean of |x - y|, less half the mean of |x - x'| over all pairs."""
    count = len(samples)
    gaps = ((samples[n] - samples[n - 1]) * n * (count - n) for n in range(1, count))
    return max(mean([abs(each - y) for each in samples]) - math.fsum(gaps) / count**2, 0.0)


def surprise(chance):
    return abs(math.log(chance)) if chance else math.inf


def values_of(rules, question, answer, forecast):
    if question["type"] == "mean":
        return {"se_mean": (forecast - float(answer)) ** 2}
    if question["type"] == "median":
        return {"ae_median": abs(forecast - on_scale(rules, float(answer)))}
    if question["type"] == "cdf":
        first = [*question["options"], "above"].index(answer)
        return {"rps": math.fsum((chance - (place >= first)) ** 2 for place, chance in enumerate(forecast))}
    if question["type"] in ("number", "samples"):
        y, quantiles = on_scale(rules, float(answer)), forecast.quantiles
        values = {"wis": mean([2 * ((y < q) - level) * (q - y) for level, q in quantiles.items()])}
        values |= {"ae_median": abs(quantiles[0.5] - y)} if 0.5 in quantiles else {}
        return values | ({"crps": crps(forecast.samples, y)} if forecast.samples else {})
    if question["type"] == "binary":
        y = float(answer)
        values = {"brier": (forecast - y) ** 2}
        if y in (0, 1):  # and not a fraction, such as a market's price
            values["log"] = surprise(forecast if y else 1 - forecast)
            values["accuracy"] = 0.5 if forecast == 0.5 else float((forecast > 0.5) == y)
        return values
    is_right = [option == answer for option in distinct(question)]
    errors = [chance - right for chance, right in zip(forecast, is_right)]
    values = {
        "brier": math.fsum(error**2 for error in errors),
        "log": surprise(forecast[is_right.index(True)]),
        "accuracy": accuracy(forecast, is_right),
    }
    if question["ordered"]:
        values["rps"] = math.fsum(error**2 for error in accumulate(errors))
    return values


def about_intervals(cases):
    """From (quantiles, outcome): how often each central interval held it, and the parts of `wis`."""
    held, parts = defaultdict(list), []
    for quantiles, y in cases:
        ends = [(t, q, quantiles.get(round(1 - t, 9))) for t, q in quantiles.items() if t <= 0.5]
        ends = [each for each in ends if each[2] is not None]
        for t, low, high in ends:
            if t < 0.5:
                held[f"{1 - 2 * t:.9f}".rstrip("0")].append(low <= y <= high)
        weights = [1 if t == 0.5 else 2 for t, _, _ in ends]
        if sum(weights) == len(quantiles):
            terms = [(t * (high - low), max(low - y, 0), max(y - high, 0)) for t, low, high in ends]
            parts.append([math.fsum(map(mul, weights, each)) / len(quantiles) for each in zip(*terms)])
    names = ("dispersion", "overprediction", "underprediction") if len(parts) == len(cases) else ()
    shares = {level: mean(each) for level, each in sorted(held.items())}
    return {"coverage": shares} | dict(zip(names, map(mean, zip(*parts))))


def overall(rules, scored, metric):
    """The mean of the means of the scopes that the recipe names, if each has a score."""
    parts = [[v[metric] for q, v in scored if name in q["scopes"]] for name in rules.get("overall", ())]
    figure = mean(list(map(mean, parts)))
    return {"overall": figure} if parts and all(parts) else {}


def stand_in(question, gives_answers):
    """What a missing prediction counts as."""
    if question["type"] not in ANSWERABLE:
        raise ValueError("it has no forecast, and none can stand in for a number")
    if gives_answers or question["type"] == "text":
        return Plain(None)
    return 0.5 if question["type"] == "binary" else [1 / len(distinct(question))] * len(distinct(question))


def task_of(question):
    """Scores are averaged only over questions of one type and one unit."""
    return question["type"], question.get("unit", "")


def score_cases(version, cases, request):
    rules = version.recipe["questions"]
    gives_answers = all(isinstance(each, Plain) for _, each in cases if each is not None)
    by_task, results, invalid = {task_of(question): [] for question, _ in cases}, {}, Counter()
    for question, forecast in cases:
        answer = version.answers.get(question["id"], {"answer": None})
        try:
            forecast = forecast if gives_answers else certain(question, forecast)
            if answer["answer"] is None or (forecast is None and may_skip(version.recipe)):
                continue
            invalid[task_of(question)] += forecast == Plain(None)
            forecast = stand_in(question, gives_answers) if forecast is None else forecast
        except ValueError as error:
            raise Invalid(f"{request.name}: {question['id']}: {error}") from None
        by_task[task_of(question)].append((question, accepted(answer), forecast))
    units = Counter(kind for kind, _ in by_task)
    for (kind, unit), outcomes in sorted(by_task.items()):
        if kind == "text" or (gives_answers and kind in ANSWERABLE):
            scored = [
                (question, marks(rules, question, right, each.answer)) for question, right, each in outcomes
            ]
            names = ("accuracy", "f1") if kind == "text" and rules.get("match") == "words" else ("accuracy",)
            result = sum_up(version, scored, dict.fromkeys(names, (0, 1))) | {"invalid": invalid[kind, unit]}
        else:
            result = of_forecasts(version, kind, outcomes)
        results["questions/" + kind + (f"/{unit}" if unit and units[kind] > 1 else "")] = result
    return results


def of_forecasts(version, kind, outcomes):
    rules = version.recipe["questions"]
    scored = [(question, values_of(rules, question, right[0], each)) for question, right, each in outcomes]
    result = sum_up(version, scored, RANGES[kind]) | overall(rules, scored, next(iter(RANGES[kind])))
    if kind in ("binary", "choice"):
        result["infinite"] = sum(values.get("log") == math.inf for _, values in scored)
    if kind in ("number", "samples", "median") and rules.get("scale"):
        result["scale"] = rules["scale"]
    if kind == "number":
        result |= about_intervals([(each.quantiles, on_scale(rules, float(y))) for _, (y,), each in outcomes])
        if result["crps"] is None:
            del result["crps"]
    return result


# Slices: the part of a scope that the options pick out


def slice_given(options):
    """The values that each key may have, and the first cutoff. None for the whole scope."""
    pairs = [(key, each) for key in ("setting", "period", "field") for each in getattr(options, key)]
    pairs += [("cutoff", options.cutoff)] if options.cutoff else []
    if not all("=" in each for each in options.where):
        raise Invalid("--where takes KEY=VALUE, such as type=binary")
    where = defaultdict(list)
    for key, value in sorted({*pairs, *(tuple(each.split("=", 1)) for each in options.where)}):
        where[key].append(value)
    return {"where": where, "from_cutoff": options.from_cutoff} if where or options.from_cutoff else None


def day(text):
    return datetime.strptime(text, "%Y-%m-%d").date().isoformat()


def facets(question):
    """The keys by which to slice: a question's own that hold text, and its details."""
    group, period = place_of(question)
    keys = question.get("details", {}) | {"group": group, "period": period} | question
    return {key: value for key, value in keys.items() if value and isinstance(value, str)}


def slice_in_words(part):
    words = [f"the {key} {' or '.join(values)}" for key, values in part["where"].items()]
    words += [f"a cutoff from {part['from_cutoff']} on"] if part["from_cutoff"] else []
    return ", ".join(words)


def sliced(version, scope, part):
    """The ids of a scope's questions that are in the slice. One without a cutoff is before any."""
    if scope not in version.scopes:
        raise Invalid(f"there is no scope {scope!r}; choose from {', '.join(version.scopes)}")
    ids = version.scopes[scope]
    if not part:
        return ids
    keys = {id: facets(version.questions[id]) for id in ids}
    for key, values in part["where"].items():
        present = {each.get(key, "") for each in keys.values()}
        if present <= {""}:
            raise Invalid(f"these questions have no key {key!r}")
        if unknown := [value for value in values if value not in present]:
            raise Invalid(f"none of these questions has the {key} {unknown[0]!r}")
        ids = [id for id in ids if keys[id].get(key, "") in values]
    ids = [id for id in ids if (version.questions[id].get("cutoff") or "") >= (part["from_cutoff"] or "")]
    if not ids:
        raise Invalid(f"none of these questions has {slice_in_words(part)}")
    return ids


def scope_of_slice(version, rows, part):
    """The default one, unless the entry lacks some of that slice and is plainly for one split."""
    ids = sliced(version, DEFAULT_SCOPE, part)
    inside = {id: rows[id] for id in ids if id in rows}
    return own_scope(version, inside) if len(inside) < len(ids) else DEFAULT_SCOPE


# The two commands


def require_kept(child, kind, then, now):
    declared = (child.amendment or {}).get(kind, {})
    excused = {*declared.get("added", ()), *declared.get("changed", ()), *declared.get("removed", ())}
    for key, value in then.items():
        if now.get(key) != value and key not in excused:
            raise Failed(f"the {kind[:-1]} {key} was changed, and no amendment declares it")


def check(line):
    release = line[-1]
    for name, listed in release.hashes.items():
        if hash_of_file(os.path.join(HERE, name)) != listed:
            raise Failed(f"{name}: it does not hash as SHA256SUMS says")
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


def read_rows(data, version, options):
    rows = {}
    for place, row in rows_in(data, version, options):
        id = row.get("id") if isinstance(row, dict) else None
        if not isinstance(id, str) or id not in version.questions or id in rows:
            raise Invalid(f"{options.submission}:{place}: {id!r:.100} is repeated, or is no question's id")
        rows[id] = place, row
    return rows


def score(line, options):
    release, name = line[-1], options.submission
    with open(name, "rb") as file:
        data = file.read()
    first = as_ranked(line, options.scope or DEFAULT_SCOPE)
    rows = read_rows(data, first, options)
    part = slice_given(options)
    if not options.scope:
        options.scope = scope_of_slice(first, rows, part) if part else own_scope(first, rows)
    scope = options.scope
    first = as_ranked(line, scope)
    ids = sliced(first, scope, part)
    whole = f"this slice of the scope {scope}" if part else f"the scope {scope}"
    if first.answers.keys().isdisjoint(ids):
        raise Invalid(f"{whole} has no answers in this release")

    def results(version, is_first):
        """Beside the first results, the amended ones cover whatever can still be scored."""
        cases = []
        for id in ids if is_first else filter(version.answers.__contains__, ids):
            question, (place, row) = version.questions[id], rows.get(id, (0, None))
            counts = id in version.answers and is_scored(version.answers[id])
            if not row and counts and not may_skip(version.recipe) and not options.allow_missing:
                raise Invalid(f"{name}: there is no {NOUN} for {id}")
            try:
                cases.append((question, row and read_forecast(version.recipe, question, row)))
            except ValueError as error:
                if is_first:
                    raise Invalid(f"{name}:{place}: {id}: {error}") from None
        return score_cases(version, cases, Request(line, options, sha256(data), is_first))

    if rows.keys().isdisjoint(ids):
        raise Invalid(f"{name}: it holds no {NOUN} for a question of {whole}")
    since = line[[each.digest for each in line].index(first.digest) + 1 :]
    before, today = (
        [(each.questions.get(id), each.answers.get(id)) for id in each.scopes.get(scope, ())]
        for each in (first, release)
    )
    is_amended = before != today or amended(since, "rules")
    return {
        "scope": scope,
        "slice": part,
        "later_text": any(row.get("later_text") is True for _, row in rows.values()),
        "results": results(first, is_first=True),
        "amended": {"results": results(release, is_first=False)} if is_amended else None,
    }


class Request:
    """What is being scored. `submission` is the hash of its file."""

    def __init__(self, line, options, submission, is_first):
        self.line, self.submission, self.is_first = line, submission, is_first
        self.scope, self.judgments, self.name = options.scope, options.judgments, options.submission


def describe(results):
    for task, result in results.items():
        yield f"{task}: {result['scored']} scored"
        if result.get("invalid"):
            yield f"  {result['invalid']} blank or unusable, and so wrong"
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
    if report["slice"]:
        yield f"SLICE, and not the scope's score: only the questions with {slice_in_words(report['slice'])}."
    if report["later_text"]:
        yield "LATER TEXT: this forecaster was allowed text that may be from after the cutoff."
    yield f"Scope {report['scope']}. Nothing here shows when the entry was made."
    yield from describe(report["results"])
    if report["amended"]:
        yield "The scores above rank. Under the amended answers they would be:"
        yield from describe(report["amended"]["results"])


def say(text, file=sys.stdout):
    """No file's text may drive the terminal."""
    print(re.sub("[^ -~]", lambda char: ascii(char[0])[1:-1], text), file=file)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("submission", nargs="?", help="the file of an entry; see README.md")
    parser.add_argument("--check", action="store_true", help="check the release itself")
    parser.add_argument("--digest", help="the digest that you expect, as sha256:HEX")
    parser.add_argument("--scope", help=f"default: {DEFAULT_SCOPE}, or the one split that is answered")
    for key in ("setting", "period", "field"):
        parser.add_argument(f"--{key}", action="append", default=[], help=f"only the questions of this {key}")
    parser.add_argument("--cutoff", type=day, metavar="YYYY-MM-DD", help="only those with this cutoff")
    parser.add_argument("--from-cutoff", type=day, metavar="YYYY-MM-DD", help="only those from this one on")
    parser.add_argument("--where", action="append", default=[], metavar="KEY=VALUE", help="of any other key")
    parser.set_defaults(judgments=None, allow_missing=False)
    add_options(parser)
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
