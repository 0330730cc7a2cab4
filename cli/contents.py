"""The table of contents: every command, under the role that uses it."""

from foreseal.cli import families
from foreseal.support.commands import Listing

GENERIC = {
    "Start here": [
        Listing("foreseal.cli.tour", "demo", "Try everything on a small synthetic release.", ""),
        Listing(
            "foreseal.cli.tour",
            "practice-authority",
            "Give timestamps on this machine, to rehearse a round.",
            "practice.pem",
        ),
    ],
    "Make a release (maintainers)": [
        Listing(
            "foreseal.cli.releases",
            "init",
            "Write a starter recipe, or draft a codebook.",
            "quiz --protocol questions",
        ),
        Listing(
            "foreseal.cli.releases",
            "convert",
            "Turn a forecast hub or ForecastBench into a recipe and submissions.",
            "hubverse my-hub -o flu --name flu --license cc-by-4.0",
        ),
        Listing(
            "foreseal.cli.releases",
            "build",
            "Build a sealed release from a recipe.",
            "recipe.toml -o release",
        ),
        Listing(
            "foreseal.cli.releases",
            "seal",
            "Write SHA256SUMS for any dataset folder.",
            "my-dataset",
        ),
        Listing(
            "foreseal.cli.rounds",
            "sign",
            "Sign a release with an SSH key.",
            "release --key ~/.ssh/id_ed25519",
        ),
        Listing("foreseal.cli.rounds", "stamp", "Have a release timestamped.", "release"),
        Listing(
            "foreseal.cli.hub",
            "publish",
            "Verify a release, commit it to the Hub, and tag it.",
            "release OWNER/NAME --tag v1",
        ),
        Listing(
            "foreseal.cli.releases",
            "amend",
            "Correct a release in the open, with a record of every change.",
            "release --version 1.1 --reason 'A typo' --answers fix.csv -o next",
        ),
    ],
    "Run a round (maintainers)": [
        Listing(
            "foreseal.cli.rounds",
            "advance",
            "Do whatever is due in the rounds, from the entries to the page.",
            "advance.toml",
        ),
        Listing(
            "foreseal.cli.rounds",
            "close",
            "Fix one commitment per team in a stamped roster.",
            "release --inbox inbox --key organiser -o roster",
        ),
        Listing(
            "foreseal.cli.rounds",
            "reveal",
            "Open a roster's time-locked entries.",
            "release roster -o receipts",
        ),
        Listing(
            "foreseal.cli.releases",
            "resolve",
            "Build the next release, answering the rounds that have ended.",
            "release --version 2 --answers answers.csv --roster roster -o next",
        ),
        Listing(
            "foreseal.cli.boards",
            "leaderboard",
            "Write one page that ranks submissions and receipts.",
            "release receipts/* -o page",
        ),
    ],
    "Check what others published (downloaders and auditors)": [
        Listing(
            "foreseal.cli.hub",
            "download",
            "Download a release from the Hub, and verify it.",
            "OWNER/NAME --revision v1 --expect release -o release",
        ),
        Listing(
            "foreseal.cli.verifying",
            "verify",
            "Check a release and derive its answers again.",
            "release --expect release",
        ),
        Listing(
            "foreseal.cli.releases",
            "diff",
            "Show what changed, and whether scores are comparable.",
            "release next",
        ),
        Listing(
            "foreseal.cli.proofs",
            "audit",
            "Compare a release with your own sources, in a sealed statement.",
            "release --source my-harvest -o audit",
        ),
        Listing(
            "foreseal.cli.proofs",
            "verify-forecast",
            "Check that a forecast came before its outcome.",
            "receipt --release release",
        ),
        Listing(
            "foreseal.cli.proofs",
            "verify-roster",
            "Check a roster, and that it leaves nobody off.",
            "roster --release release --inbox inbox",
        ),
        Listing(
            "foreseal.cli.proofs",
            "verify-stamp",
            "Check one RFC 3161 timestamp of one file.",
            "file.txt file.tsr",
        ),
    ],
    "Forecast and score (forecasters)": [
        Listing(
            "foreseal.cli.forecasts",
            "run",
            "Run a forecaster and write its submission.",
            "release --forecaster momentum -o forecast.jsonl",
        ),
        Listing(
            "foreseal.cli.agents",
            "check",
            "List every problem of a submission, for an open round too.",
            "release forecast.csv",
        ),
        Listing(
            "foreseal.cli.scores",
            "score",
            "Score a submission against the published answers.",
            "release forecast.csv",
        ),
        Listing(
            "foreseal.cli.rounds",
            "submit",
            "Enter a round: check a forecast, freeze it and hand it in.",
            "release forecast.csv --team red --key ~/.ssh/id_ed25519 -o receipt",
        ),
        Listing(
            "foreseal.cli.rounds",
            "freeze",
            "Commit to a forecast and have it timestamped.",
            "release forecast.csv --team red -o receipt",
        ),
    ],
    "Build a forecaster": [
        Listing(
            "foreseal.cli.forecasts",
            "search",
            "Search a field's papers as they stood before a cutoff.",
            "release 'tool use' --field agents --cutoff 2025-01-01",
        ),
        Listing(
            "foreseal.cli.agents",
            "export",
            "Write one cutoff's questions and papers, for any agent.",
            "release --cutoff 2025-01-01 -o sandbox",
        ),
        Listing(
            "foreseal.cli.agents",
            "serve",
            "Put one cutoff's questions to an agent over MCP.",
            "release --cutoff 2025-01-01 -o forecast.jsonl",
        ),
        Listing(
            "foreseal.cli.agents",
            "collect",
            "Turn a log of Inspect into a submission.",
            "release logs/run.eval -o forecast.jsonl",
        ),
        Listing(
            "foreseal.cli.forecasts",
            "merge",
            "Join the shards of a run.",
            "part-1.jsonl part-2.jsonl -o forecast.jsonl",
        ),
        Listing(
            "foreseal.cli.forecasts",
            "ensemble",
            "Pool submissions by their mean.",
            "release first.jsonl second.jsonl -o pooled.jsonl",
        ),
    ],
}


def by_role() -> dict[str, list[Listing]]:
    """The generic commands, with each protocol's own in their places."""
    roles = {role: list(listings) for role, listings in GENERIC.items()}
    for added in families.listings():
        for listings in roles.values():
            names = [each.name for each in listings]
            if added.after in names:
                listings.insert(names.index(added.after) + 1, added)
    return roles
