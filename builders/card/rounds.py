"""What the card says of a release's rounds, and of how to enter those that are open."""

from collections.abc import Iterator

from foreseal.release.corrections import voided_rounds
from foreseal.release.reader import Release
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.times import spell_time
from foreseal.support import markdown

_ABOUT = (
    "In a round, teams have their forecasts timestamped before the outcome is known. The maintainer "
    "then lists the entries in a roster, and a later version of this release has the answers."
)


def rounds_section(release: Release) -> str:
    rounds = release.recipe.rounds
    if not rounds:
        return ""
    rows = []
    entering: list[str] = []
    for name, round in rounds.items():
        state = _state(release, name)
        rows.append((name, state, spell_time(round.deadline), spell_time(round.closes)))
        if state == "unresolved":
            entering += _entering(release, name)
    table = markdown.table(("Round", "State", "Deadline", "Roster closes"), rows)
    return "\n\n".join(["## Rounds", _ABOUT, table, *entering])


def _state(release: Release, name: str) -> str:
    if name in voided_rounds(release):
        return "voided"
    if release.is_open(name):
        return "unresolved"
    is_whole = release.answers.keys() >= set(release.scopes.get(round_scope(name), ()))
    return "resolved" if is_whole else "partly resolved"


def _entering(release: Release, name: str) -> Iterator[str]:
    round = release.recipe.rounds[name]
    yield f"### How to enter {markdown.escape(name)}"
    yield (
        f"Before `{spell_time(round.deadline)}`, write `forecast.jsonl` for the scope "
        f"`{round_scope(name)}`, and run this with Foreseal:"
    )
    words = f"RELEASE forecast.jsonl --team TEAM --round {name} -o receipt"
    if round.chain:
        words += " --chain CHAIN.json"
    if round.inbox is None:
        yield f"```sh\nforeseal freeze {words}\n```"
        yield f"Hand `receipt/public` to the maintainer before `{spell_time(round.closes)}`."
    elif round.inbox.startswith("hf://"):
        yield f"```sh\nforeseal submit {words} --key ~/.ssh/id_ed25519\n```"
        yield f"This opens a pull request to {markdown.escape(round.inbox)}, so run `hf auth login` first."
    else:
        yield f"```sh\nforeseal submit {words} --key ~/.ssh/id_ed25519 --inbox CHECKOUT\n```"
        yield f"`CHECKOUT` is your copy of the inbox, {markdown.escape(round.inbox)}. Send in what it gains."
    if round.reveals:
        yield f"Entries are time-locked, and open by themselves at `{spell_time(round.reveals)}`."
    else:
        yield "Keep `receipt` whole and to yourself, and send it in once the round is resolved."
    if round.chain:
        yield (
            "The lock is not on drand's quicknet, but on the chain in `recipe.json`, which you save "
            "as `CHAIN.json`. Whoever holds that chain's key can read entries early."
        )
    if round.judge:
        yield f"The judge will be {markdown.escape(round.judge)}."
    for warning in release.protocol.head_start(release.recipe, name):
        yield f"Note that {markdown.escape(warning)}."
