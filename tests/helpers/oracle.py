"""The attention protocol in plain loops and fractions. It shares no code with the product."""

import hashlib
import re
from fractions import Fraction


def matches(term, text):
    words, wanted = (
        re.findall("[a-z0-9]+", re.sub("[^ -~]", " ", t).lower()) for t in (text, term)
    )
    for start in range(len(words) - len(wanted) + 1):
        *head, last = words[start : start + len(wanted)]
        ends = last.startswith(wanted[-1]) if term.endswith("*") else last == wanted[-1]
        if head == wanted[:-1] and ends:
            return True
    return False


def before(period):
    year = int(period[:4])
    return f"{year}H1" if period.endswith("2") else f"{year - 1}H2"


def bounds(period):
    year = int(period[:4])
    if period.endswith("1"):
        return f"{year}-01-01", f"{year}-07-01"
    return f"{year}-07-01", f"{year + 1}-01-01"


def covered(papers, field, directions, period):
    """For each covered paper of the window, its mass for each direction."""
    start, end = bounds(period)
    masses = []
    for paper in papers:
        text = paper["title"] + " " + paper["abstract"]
        if start <= paper["date"] < end and matches(field, text):
            own = [direction for direction in directions if matches(direction, text)]
            if own:
                masses.append({d: Fraction(d in own, len(own)) for d in directions})
    return masses


def mean(values):
    return sum(values, Fraction(0)) / len(values)


def decisive(earlier, later):
    error = sum(mean([(x - mean(xs)) ** 2 for x in xs]) / len(xs) for xs in (earlier, later))
    return (mean(later) - mean(earlier)) ** 2 > Fraction("1.96") ** 2 * error


def answer(task, shown, earlier, later):
    result = {"accepted": [], "unscored": None, "decisive": False, "shares": None}
    result["covered"] = {"earlier": len(earlier), "later": len(later)}
    if not earlier or not later:
        return result | {"unscored": "empty_window"}
    old, new = (
        {d: mean([mass[d] for mass in masses]) for d in shown} for masses in (earlier, later)
    )
    if task == "shares":
        old, new = ({d: s[d] / (sum(s.values()) or 1) for d in shown} for s in (old, new))
    result["shares"] = [(old[d], new[d]) for d in shown]
    change = {d: new[d] - old[d] for d in shown}
    if task == "shares":
        result["unscored"] = "no_change" if min(new.values()) == max(new.values()) else None
    elif task == "comparison":
        result["accepted"] = sorted(d for d in shown if change[d] == max(change.values()))
        first, second = sorted(shown, key=lambda d: (-change[d], d))[:2]
        result["decisive"] = decisive(
            *([m[first] - m[second] for m in w] for w in (earlier, later))
        )
    elif change[shown[0]] == 0:
        result["unscored"] = "no_change"
    else:
        result["accepted"] = ["gain" if change[shown[0]] > 0 else "loss"]
        result["decisive"] = decisive(*([m[shown[0]] for m in w] for w in (earlier, later)))
    return result


def benchmark(papers, fields, periods):
    """Every question's shown directions, cutoff and answer, by id."""
    expected = {}
    occasions = [("state", before(periods[0]))] + [
        (s, p) for p in periods for s in ("forecast", "state")
    ]
    for field, directions in fields.items():
        basis = covered(papers, field, directions, before(periods[0]))
        ranked = sorted(directions, key=lambda d: (-sum(mass[d] for mass in basis), d))
        asked = [("trend", [d]) for d in ranked[:3]] + [
            ("comparison", ranked[:3]),
            ("shares", ranked[:8]),
        ]
        for setting, period in occasions:
            windows = [covered(papers, field, directions, p) for p in (before(period), period)]
            keys = {
                d: hashlib.sha256(f"{field}/{period}/{d}".encode()).hexdigest() for d in directions
            }
            for task, chosen in asked:
                shown = sorted(chosen, key=keys.get)
                id = f"{field}/{setting}/{task}/{period}" + (
                    f"/{shown[0]}" if task == "trend" else ""
                )
                cutoff = bounds(period)[setting == "state"]
                expected[id] = {
                    "directions": shown,
                    "cutoff": cutoff,
                    **answer(task, shown, *windows),
                }
    return expected


def ranks(values):
    ordered = sorted(values)
    return [
        mean([place for place, other in enumerate(ordered) if other == value]) for value in values
    ]


def spearman(one, other):
    xs, ys = ([rank - mean(each) for rank in each] for each in (ranks(one), ranks(other)))
    spread = sum(x * x for x in xs) * sum(y * y for y in ys)
    return (
        float(sum(x * y for x, y in zip(xs, ys, strict=True))) / float(spread) ** 0.5
        if spread
        else 0
    )


def score(task, expected, forecast):
    """One scored question's metrics. `forecast` maps each option to a fraction."""
    if task == "shares":
        truth = [later for _, later in expected["shares"]]
        return {"spearman": spearman([forecast[d] for d in expected["directions"]], truth)}
    top = [option for option in forecast if forecast[option] == max(forecast.values())]
    metrics = {"accuracy": mean([option in expected["accepted"] for option in top])}
    errors = {o: (forecast[o] - (o in expected["accepted"])) ** 2 for o in forecast}
    if len(expected["accepted"]) == 1:
        metrics["brier"] = errors["gain"] if task == "trend" else sum(errors.values())
    if expected["decisive"]:
        metrics["decisive_accuracy"] = metrics["accuracy"]
    return metrics
