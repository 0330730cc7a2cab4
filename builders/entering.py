"""How to enter a round, in the one wording that the card, the page and the replies all show.

Entrants are told one time, the deadline. The roster can be made minutes after it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from foreseal.release.reader import Release, is_remote
from foreseal.schemas.recipe import Round
from foreseal.schemas.rounds import round_scope

WITH_A_SPREADSHEET = "With a spreadsheet"
WITH_FORESEAL = "With Foreseal, which keeps your forecast secret and proves its time"
ABOUT_PLAIN_ENTRIES = (
    "A plain entry is a spreadsheet or a filled-in form, and differs in three ways. Its time is "
    "proven by the close of the round, when the list of all entries is stamped, and not by the "
    "deadline. Its name is on the organiser's word. And whoever can read the inbox can see it."
)


@dataclass(frozen=True)
class Instruction:
    """Plain text, and the command that goes with it, if any."""

    words: str
    command: str | None = None


@dataclass(frozen=True)
class Way:
    title: str
    steps: Sequence[Instruction]


def in_words(moment: datetime) -> str:
    """Such as "2027-01-14, 18:00 UTC"."""
    return moment.astimezone(UTC).strftime(f"%Y-%m-%d, %H:%M{':%S' * bool(moment.second)} UTC")


def ways_to_enter(release: Release, name: str) -> list[Way]:
    round = release.recipe.rounds[name]
    ways = [Way(WITH_FORESEAL, list(_with_foreseal(release, name)))]
    if round.plain and release.protocol.is_of_a_hub(release.recipe):
        home = release.recipe.dataset.homepage
        as_usual = Instruction(
            f"By {in_words(round.deadline)}, hand in your usual file, {name}-TEAM-MODEL.csv, to the "
            f"hub{f' at {home}' if home else ''}. Nothing else is needed."
        )
        ways.insert(0, Way("Through the hub", [as_usual, Instruction(ABOUT_PLAIN_ENTRIES)]))
    elif round.plain:
        fill_in = Instruction(
            "Fill in the form on the leaderboard's page, or its blank spreadsheet, or any table of "
            "forecasts. Save it as TEAM.csv, where TEAM is your team's name in every round."
        )
        steps = [
            fill_in,
            Instruction(where_to_hand_in(name, round)),
            Instruction(ABOUT_PLAIN_ENTRIES),
        ]
        ways.insert(0, Way(WITH_A_SPREADSHEET, steps))
    return ways


def where_to_hand_in(name: str, round: Round) -> str:
    """For a plain table."""
    by = f"By {in_words(round.deadline)}"
    folder = f"entries/{name}"
    if round.inbox is None:
        how = f"{by}, send the file to the organiser, or put it in the folder {folder} of their inbox."
    elif is_remote(round.inbox):
        how = (
            f"{by}, upload the file to the folder {folder} of {inbox_link(round)}. That takes a "
            "Hugging Face account, and opens a pull request, where you get an answer."
        )
    else:
        how = f"{by}, hand the file in at {round.inbox}, in its folder {folder} if it has folders."
    return f"{how} To change your entry, hand it in again under the same name."


def inbox_link(round: Round) -> str | None:
    inbox = round.inbox or ""
    if is_remote(inbox):
        return f"https://huggingface.co/{inbox.removeprefix('hf:').strip('/')}"
    return inbox if inbox.startswith(("https://", "http://")) and " " not in inbox else None


def _with_foreseal(release: Release, name: str) -> Iterator[Instruction]:
    round = release.recipe.rounds[name]
    scope = round_scope(name)
    yield Instruction(
        f"Write your forecasts for the scope {scope}, by any means. This has the function forecast "
        "in your file mine.py write them. RELEASE is the folder of the release.",
        f"foreseal run RELEASE --scope {scope} --forecaster mine:forecast -o forecast.jsonl",
    )
    command = f"foreseal submit RELEASE forecast.jsonl --team TEAM --round {name}"
    words = (
        f"By {in_words(round.deadline)}, hand them in under your team's name. The first time, this "
        "makes a key, which is your team from then on; if you entered with one of your own, add --key."
    )
    if round.inbox and is_remote(round.inbox):
        words += f" It opens a pull request to {inbox_link(round)}, so log in first: hf auth login."
    else:
        command += " --inbox INBOX"
        inbox = f"your copy of {round.inbox}" if round.inbox else "the organiser's shared folder"
        words += (
            f" INBOX is {inbox}, or an empty folder. What it gains must reach the organiser by "
            "the same time."
        )
    if round.chain:
        command += " --chain RELEASE/recipe.json"
        words += (
            " With --chain you accept a time-lock that is not drand's public one. Whoever holds "
            "its key can read your entry early."
        )
    yield Instruction(words, command)
    yield Instruction(after_the_deadline(round))
    if round.judge:
        yield Instruction(f"The judge will be {round.judge}.")
    for warning in release.protocol.head_start(release.recipe, name):
        yield Instruction(f"Note that {warning}.")


def after_the_deadline(round: Round) -> str:
    if round.reveals:
        return "That is all: your entry is time-locked, and opens by itself after the deadline."
    return (
        "Right after the deadline, send the organiser your whole receipt, the folder that the "
        "command names. Do not wait for the answers: an entry that is missing then is forfeited."
    )


def as_text(name: str, ways: Sequence[Way]) -> str:
    lines = [f"How to enter {name}"]
    for way in ways:
        lines += ["", f"{way.title}:"]
        for step in way.steps:
            lines.append(f"- {step.words}")
            if step.command:
                lines.append(f"    {step.command}")
    return "\n".join(lines)
