"""A synthetic contest with an organiser, which a test can steer as a dishonest maintainer would."""

from copy import copy
from datetime import datetime
from itertools import count

import foreseal
from helpers.locked import new_key, public_line
from helpers.questions import make_questions_release
from helpers.releases import write_rows

DEADLINES = {"r1": "2099-01-10T00:00:00Z", "r2": "2099-01-17T00:00:00Z"}
# On the first nine questions the favourite leads. On all twelve the rival does.
TRUTH = ["yes"] * 9 + ["no"] * 3
FAVOURITE, RIVAL = [0.9] * 12, [0.7] * 12


def rows(round, answers, **keys):
    """Answers to a round's questions, in order. None leaves one out."""
    return [
        {"id": f"{round}-{n}", "answer": a, **keys} for n, a in enumerate(answers) if a is not None
    ]


def set_clock(monkeypatch, moment):
    """The time at which pages are made and checked."""

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.fromisoformat(moment)

    for module in ("make", "check"):
        monkeypatch.setattr(f"foreseal.evaluate.leaderboard.{module}.datetime", Clock)


class Contest:
    """Rounds of twelve questions. `release` is the newest release, and `first` the one that opened them."""

    def __init__(self, home, tsa, rounds=("r1",), type="binary", table="", **settings):
        self.home, self.tsa, self.keys, self._numbers = home, tsa, home / "keys", count(2)
        self.organiser, self.trust = self.key("organiser"), {"trust": [tsa.root]}
        self.receipts, self.rosters = {}, {}
        questions = [
            {"id": f"{name}-{n}", "type": type, "text": f"Synthetic {n} of {name}?", "round": name}
            for name in rounds
            for n in range(12)
        ]
        tail = "".join(
            f'[rounds.{name}]\ndeadline = {DEADLINES[name]}\norganiser = "{public_line(self.organiser)}"\n{table}'
            for name in rounds
        )
        self.first = self.release = make_questions_release(
            home, questions, [], tail=tail, **settings
        )

    def fork(self, home):
        """The same contest so far, to be played on in another folder."""
        other = copy(self)
        other.home, other.receipts, other.rosters = home, dict(self.receipts), dict(self.rosters)
        return other

    def key(self, name):
        return new_key(self.keys, name)

    def path(self, kind):
        return self.home / f"{kind}-{next(self._numbers)}"

    def enter(self, team, forecasts, round="r1", key=None, **options):
        """Each forecast is a chance or a row's keys. None skips a question."""
        given = [
            {"id": f"{round}-{n}", **(each if isinstance(each, dict) else {"p": each})}
            for n, each in enumerate(forecasts)
            if each is not None
        ]
        receipt = self.path(team)
        file = write_rows(receipt.with_suffix(".jsonl"), given)
        options = {"key": self.key(key or team), **self.tsa.use, **options}
        foreseal.freeze(self.release, file, receipt, team=team, round=round, **options)
        self.receipts[round, team, key or team] = receipt
        return receipt

    def close(self, round="r1", **options):
        handed = [path for (name, *_), path in self.receipts.items() if name == round]
        self.rosters[round] = self.path("roster")
        options = {"round": round, "key": self.organiser, **self.tsa.use, **options}
        return foreseal.close(self.release, handed, self.rosters[round], **options)

    def play(self, round="r1", **teams):
        for team, forecasts in teams.items():
            self.enter(team, forecasts, round)
        self.close(round)
        return self

    def resolve(self, answers=(), **options):
        options = {"rosters": list(self.rosters.values()), **options}
        return self._next(foreseal.resolve, answers, options)

    def amend(self, answers=(), reason="A mistake", **options):
        return self._next(foreseal.amend, answers, {"reason": reason, **options})

    def _next(self, make, answers, options):
        child = self.path("release")
        files = [write_rows(child.with_suffix(".jsonl"), answers)] if answers else []
        options = {"key": self.organiser, "answers": files, **self.trust, **options}
        make(self.release, child, version=child.name.partition("-")[2], **options)
        self.release = child
        return child

    def audit(self, answers, key="lab", release=None):
        folder = self.path("audit")
        file = write_rows(folder.with_suffix(".jsonl"), answers)
        foreseal.audit(release or self.release, folder, answers=[file], key=self.key(key))
        return folder

    def signers(self, *names):
        path = self.path("signers")
        path.write_text("".join(f"{name} {public_line(self.key(name))}\n" for name in names))
        return path

    def page(self, entries=None, **options):
        """The results. The folder is `self.folder`."""
        self.folder = self.path("page")
        entries = list(self.receipts.values()) if entries is None else entries
        return foreseal.leaderboard(self.release, entries, self.folder, **self.trust, **options)

    def verify_page(self, **options):
        return foreseal.verify_page(self.folder, release=self.release, **self.trust, **options)


def standings(page):
    [table] = [each for each in page.overall if each.group == "prospective"]
    return table
