"""A benchmark that `advance` runs, on folders or on the stand-in Hub."""

import os
import subprocess
import sys
from datetime import datetime

import foreseal
from foreseal.workflows.advance.advancing import advance_at
from helpers.questions import (
    ROUND,
    ROUND_TABLE,
    answers_to,
    some_questions,
    write_forecast,
    write_questions_recipe,
)
from helpers.releases import toml, tree, write_rows

ON_HUB = {"releases": "hf://datasets/org/bench", "page": "hf://spaces/org/bench"}
IN_FOLDERS = {"releases": "releases", "inbox": "inbox", "page": "page"}
HUB_INBOX = 'inbox = "hf://datasets/org/entries"\n'
_RUN = """
import datetime, pathlib, sys
from foreseal.workflows.advance.advancing import advance_at
report = advance_at(pathlib.Path(sys.argv[1]), datetime.datetime.fromisoformat(sys.argv[2]))
print(*report.unfinished)
sys.exit(report.exit_code)
"""


class Benchmark:
    """`home` holds recipe.toml. `hub` is the stand-in, or None for folders."""

    def __init__(self, home, setting, relay, hub=None, tail="", **keys):
        self.home, self.setting, self.hub, self.config = home, setting, hub, home / "advance.toml"
        self.keys = {
            "key": str(setting.organiser),
            "recipe": "recipe.toml",
            "tsa": [setting.tsa.url],
            "trust": [str(setting.tsa.root)],
            "beacon": relay.url,
            **(ON_HUB if hub else IN_FOLDERS),
            **keys,
        }
        self.tail, self.release = tail, None
        self.configure()

    def configure(self, **keys):
        self.config.write_text(toml(self.keys | keys) + self.tail)

    def advance(self, moment, code=0, **options):
        report = advance_at(self.config, datetime.fromisoformat(f"{moment}Z"), **options)
        assert report.exit_code == code, report.unfinished
        self.release = report.release or self.release
        return report

    def start(self, moment):
        """A run in a process of its own. It needs no faketime, which a kill would leave untidy."""
        arguments = [sys.executable, "-c", _RUN, self.config, f"{moment}Z"]
        return subprocess.Popen(arguments, env=os.environ | {"TMPDIR": str(self.home)})

    def submit(self, team, forecast, name=None, **options):
        receipt = self.home / "teams" / (name or team)
        options = {
            "key": self.setting.key(team),
            "chain": self.setting.info,
            **self.setting.tsa.use,
            **options,
        }
        inbox = None if self.hub else self.home / "inbox"
        foreseal.submit(self.release, forecast, receipt, team=team, inbox=inbox, **options)
        return receipt

    def published(self):
        """Every published file, by its place and path."""
        if not self.hub:
            return {
                f"{top}/{name}": data
                for top in IN_FOLDERS
                for name, data in tree(self.home / top).items()
            }
        releases, files = self.hub.repos["org/bench"], {}
        places = {f"releases/{tag}": releases.files(tag) for tag in releases.tags}
        for top, name in (("inbox", "org/entries"), ("page", "spaces/org/bench")):
            places[top] = self.hub.repos[name].files() if name in self.hub.repos else {}
        for top, held in places.items():
            files |= {f"{top}/{name}": data for name, (data, _) in held.items()}
        return files


class Quiz(Benchmark):
    """A question set whose round has the deadline 2099-01-13T23:00Z, and closes six hours later."""

    def __init__(self, home, setting, relay, hub=None, tail="", **keys):
        self.coming = some_questions(2, "r-", round=ROUND, scopes=[])
        rules = setting.rules.replace("2099-01-04T00", "2099-01-14T06") + (HUB_INBOX if hub else "")
        write_questions_recipe(home, self.coming, [], tail=ROUND_TABLE + rules)
        outcome = '[outcome]\nanswers = ["outcome*.jsonl"]\nquestions = ["more*.jsonl"]\n'
        super().__init__(home, setting, relay, hub, outcome + tail, **keys)

    def enter(self, team, lean=0.3, **options):
        forecast = write_forecast(
            self.release, self.home / f"{team}{lean}.jsonl", lean, scope=f"round-{ROUND}"
        )
        return self.submit(team, forecast, **options)

    def decide(self):
        write_rows(self.home / "outcome.jsonl", answers_to(self.coming))
