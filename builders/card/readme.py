"""The files of a release that describe it: the card, the licence and Croissant."""

from foreseal.builders.card.history import changes_section
from foreseal.builders.card.rounds import rounds_section
from foreseal.builders.draft import Card
from foreseal.release import layout
from foreseal.release.corrections import own_files
from foreseal.release.loaders.croissant import croissant
from foreseal.release.loaders.header import card_metadata
from foreseal.release.reader import Release
from foreseal.schemas.registry import built_in_names
from foreseal.support import canonical, markdown
from foreseal.support.templates import template
from foreseal.support.text import visible

_SYNTHETIC = "**Synthetic data.** It was generated, and scores on it say nothing about the world."
_OUR_EVALUATOR_PRINTS = (
    "prints each metric's mean with a 95% interval. It takes `--scope NAME` and `--json`."
)
_LONGEST_ROW = 700  # characters of the example
_MOST_OWN_FILES = 50  # that the card names
_FILES = {
    layout.EVALUATOR: "The evaluator, which needs only Python",
    layout.RETIRED: "Papers that a change of rules took out of every corpus",
    f"{layout.LINEAGE}/": "What differed in each earlier version, and the record of each amendment",
    f"{layout.ROSTERS}/": "Who entered each round, with their timestamps",
}


def front_matter(release: Release, card: Card) -> dict[str, bytes]:
    """Describe a release that has all its other files."""
    protocol = release.protocol
    recipe = release.recipe
    listed = release.sealed.hashes
    about = recipe.dataset
    sizes = [(name, len(ids)) for name, ids in release.scopes.items()]
    rank_by = about.rank_by and markdown.escape(about.rank_by)
    body = (
        _SYNTHETIC if about.synthetic else "",
        markdown.escape(about.description),
        f"Maintained by {markdown.escape(about.maintainer)}." if about.maintainer else "",
        f"Its home is <{about.homepage}>." if about.homepage else "",
        card.about,
        markdown.table(("Scope", "Questions"), sizes),
        f"A scope is a named set of questions. `{protocol.default_scope}` is the default.",
        changes_section(release),
        _example(release),
        card.guide,
        f"This benchmark ranks entries by {rank_by}." if rank_by else "",
        _scoring(release, card.submission + card.scoring_flags),
        rounds_section(release),
        card.sections,
    )
    notices = [name for name in protocol.notices if name in listed]
    repository = about.repository or "OWNER/NAME"
    text = template(
        "card.md",
        __package__,
        metadata=card_metadata(protocol, recipe, listed),
        title=markdown.escape(f"{about.name} {about.version}"),
        body="\n\n".join(each.strip() for each in body if each),
        files=_file_rows(release, card),
        repository=repository,
        **_loading(release, repository),
        tool_version=release.dataset.tool_version,
        license=markdown.escape(about.license),
        terms=" and ".join(f"`{name}`" for name in (layout.LICENSE, *notices)),
        citation=f"\n## Citation\n\n{markdown.fenced(about.citation)}\n" if about.citation else "",
    )
    terms = template("license.txt", __package__, name=visible(about.name), license=about.license)
    return {
        layout.CARD: text.encode(),
        layout.CROISSANT: canonical.document(croissant(protocol, recipe, release.dataset.files)),
        layout.LICENSE: terms.encode(),
    }


def _loading(release: Release, repository: str) -> dict[str, str]:
    """What the card says of its configs, and the line that loads one."""
    tables = "table that has rows is a config with the one split `train`"
    if not (splits := release.protocol.splits(release.recipe)):
        return {
            "configs": f"Each {tables}, and `questions` is the default.",
            "loading": f'answers = load_dataset("{repository}", "answers", split="train", revision="TAG")',
        }
    name = splits[-1].name
    return {
        "configs": f"The default config has the splits. Each other {tables}.",
        "loading": f'{name} = load_dataset("{repository}", split="{name}", revision="TAG")',
    }


def _example(release: Release) -> str:
    """One question with its answer."""
    protocol = release.protocol
    answers = release.answers
    ids = release.scopes.get(protocol.default_scope) or tuple(release.questions)
    id = next(filter(release.is_scored, ids), ids[0])
    text = f"## An example\n\nA row of `questions.jsonl`:\n\n{_shown(release.questions[id])}"
    if id in answers:
        text += f"\n\nIts answer, in `references/answers.jsonl`:\n\n{_shown(answers[id])}"
    return text


def _shown(record: object) -> str:
    row = canonical.row(record).decode().strip()
    return markdown.fenced(row if len(row) <= _LONGEST_ROW else f"{row[:_LONGEST_ROW]} ...")


def _scoring(release: Release, arguments: str) -> str:
    alone = ""
    if release.dataset.evaluator:
        is_built_in = release.protocol.name in built_in_names()
        prints = _OUR_EVALUATOR_PRINTS if is_built_in else "prints the scores."
        alone = template("score-alone.md", __package__, arguments=arguments, prints=prints)
    return template(
        "score.md",
        __package__,
        alone=alone,
        arguments=arguments,
        tool_version=release.dataset.tool_version,
    )


def _file_rows(release: Release, card: Card) -> str:
    listed = release.sealed.hashes
    present = {
        path: what for path, what in _FILES.items() if any(n.startswith(path) for n in listed)
    }
    rows = [f"| `{path}` | {what} |\n" for path, what in {**card.files, **present}.items()]
    own = sorted(own_files(release))
    names = [*map(markdown.escape, own[:_MOST_OWN_FILES])]
    if len(own) > len(names):
        names.append(f"{len(own) - len(names):,} more")
    rows += [f"| {name} | The maintainer's own |\n" for name in names]
    return "".join(rows)
