"""Small synthetic leaderboards of yes-or-no questions, and what their pages say."""

import html
import json
import re

import foreseal
from helpers.questions import make_questions_release
from helpers.releases import write_rows

ROUNDS = ("2099-01-16", "2099-01-23")


def yes_or_no(count, prefix="q", **keys):
    return [
        {"id": f"{prefix}{n}", "type": "binary", "text": f"Synthetic event {prefix}{n}?", **keys}
        for n in range(count)
    ]


def all_yes(questions):
    return [{"id": each["id"], "answer": "yes"} for each in questions]


def yes_release(folder, count=12, **settings):
    """Independent questions q0, q1 and so on, whose answers are all yes."""
    questions = yes_or_no(count)
    return make_questions_release(folder, questions, all_yes(questions), **settings)


def write_chances(path, chances, prefix="q"):
    """A submission with these chances of yes, in order. None skips a question."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [{"id": f"{prefix}{n}", "p": p} for n, p in enumerate(chances) if p is not None]
    return write_rows(path, rows)


def page_of(release, folder, entries, **options):
    """The leaderboard of `entries`, which gives each name its chances. It is in `folder/page`."""
    paths = [write_chances(folder / f"{name}.jsonl", each) for name, each in entries.items()]
    return foreseal.leaderboard(release, paths, folder / "page", **options)


class Season:
    """Two rounds of eight questions, in which each team gives one chance to all of a round.

    `receipts[round][team]` lies at `ROUND/TEAM/receipt`. `release` resolves both rounds.
    """

    def __init__(self, folder, tsa, teams, table="", freeze=None, **settings):
        self.folder, self.tsa, self.receipts = folder, tsa, {}
        questions = [q for n in (0, 1) for q in yes_or_no(8, f"r{n}-", round=ROUNDS[n])]
        tail = "".join(f"[rounds.{r}]\ndeadline = {r}T00:00:00Z\n{table}" for r in ROUNDS)
        self.open = make_questions_release(folder, questions, [], tail=tail, **settings)
        for place, round in enumerate(ROUNDS):
            self.receipts[round] = {
                team: self.freeze(round, team, chances[place], **(freeze or {}))
                for team, chances in teams.items()
                if chances[place] is not None
            }
            handed = list(self.receipts[round].values())
            foreseal.close(self.open, handed, folder / round / "roster", round=round, **tsa.use)
        self.release = folder / "resolved"
        foreseal.resolve(
            self.open,
            self.release,
            version="2",
            answers=[write_rows(folder / "outcome.jsonl", all_yes(questions))],
            rosters=[folder / round / "roster" for round in ROUNDS],
            trust=[tsa.root],
        )

    def freeze(self, round, team, chance, home=None, **options):
        home = home or self.folder / round / team
        forecast = write_chances(home / "forecast.jsonl", [chance] * 8, f"r{ROUNDS.index(round)}-")
        options = self.tsa.use | options
        foreseal.freeze(self.open, forecast, home / "receipt", team=team, round=round, **options)
        return home / "receipt"

    def all_but(self, *withheld):
        """Every receipt, but for those of some (round, team) pairs."""
        pairs = ((r, team) for r in ROUNDS for team in self.receipts[r])
        return [self.receipts[r][team] for r, team in pairs if (r, team) not in withheld]

    def page(self, output, entries=None, **options):
        options = {"trust": [self.tsa.root]} | options
        entries = self.all_but() if entries is None else entries
        return foreseal.leaderboard(self.release, entries, output, **options)


def words(folder):
    """The text of a page, without its markup, style and scripts."""
    page = (folder / "index.html").read_text(encoding="utf-8")
    page = re.sub("</?b>", "", page)
    bare = re.sub(r"<(script|style)\b.*?</\1>|<[^>]+>", " ", page, flags=re.S)
    return " ".join(html.unescape(bare).split())


def results_of(folder):
    return json.loads((folder / "results.json").read_bytes())


def ranks(table):
    return {each.name: each.rank for each in table.standings}
