"""A round that a test can play, honestly or not."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import foreseal
from helpers.authority import Authority
from helpers.releases import edit_json, reseal, sha256


def restamp(file, tsa, token=None):
    stamps = file.parent / "stamps"
    shutil.rmtree(stamps)
    stamps.mkdir()
    (stamps / "new.tsr").write_bytes(token or tsa.stamp(file.read_bytes()))


@dataclass
class Round:
    """An honest round in which the team `red` has frozen a forecast."""

    release: Path
    home: Path
    tsa: Authority

    def __post_init__(self):
        self.receipt, self.roster = self.freeze("red"), self.home / "roster"

    def freeze(self, team, name=None, **options):
        folder = self.home / (name or team)
        foreseal.freeze(
            self.release,
            self.release.parent / "forecast.jsonl",
            folder,
            team=team,
            **self.tsa.use,
            **options,
        )
        return folder

    def close(self, *receipts, **options):
        return foreseal.close(
            self.release, receipts or [self.receipt], self.roster, **self.tsa.use, **options
        )

    def resolve(self):
        papers, resolved = self.release.parent / "inputs/papers.jsonl", self.home / "resolved"
        rosters = [self.roster] if self.roster.exists() else []
        foreseal.resolve(
            self.release,
            resolved,
            sources=[papers],
            until="2099-07-01",
            version="2",
            rosters=rosters,
            trust=[self.tsa.root],
        )
        return resolved

    def judge(self, receipt=None, **options):
        options = {
            "release": self.release,
            "roster": self.roster if self.roster.exists() else None,
        } | options
        return foreseal.verify_forecast(receipt or self.receipt, trust=[self.tsa.root], **options)

    def restamp(self, file, token=None):
        restamp(file, self.tsa, token)

    def recommit(self, receipt, **changes):
        """Make a receipt by hand from whatever its private part now holds."""
        reseal(receipt / "private")
        changes["private"] = sha256(receipt / "private/SHA256SUMS")
        edit_json(receipt / "public/commitment.json", lambda commitment: commitment.update(changes))
        self.restamp(receipt / "public/commitment.json")

    @property
    def commitment(self):
        return self.receipt / "public/commitment.json"
