"""The options that the building commands hand to a protocol, each declared once.

The keywords of the Python functions, the flags and their help are all made from these records. A
protocol takes those that its method names, and any other is refused.
"""

from collections.abc import Mapping, Sequence

# Python 3.11's own TypedDict forgets its bases, whose docstrings hold part of the help.
from typing_extensions import TypedDict

from foreseal.schemas.runs import Model
from foreseal.support.paths import StrPath


class InitOptions(TypedDict, total=False):
    """What `init` writes in place of the plain starter.

    Attributes:
        example: A ready-made benchmark: `cs-cl`, 16 model-written fields for either protocol of
            papers.
        draft: The id of a field. A model drafts its codebook, which lists its directions.
        terms: Words that put a paper in that field. By default, the words of its id.
        sources: Your table of questions or a forecast hub's checkout, to start a contest from it.
            Or papers for the draft, in place of the recipe's own.
        rehearsal: Set that contest up to be tried offline, with `practice-authority practice.pem`.
        model: The model that drafts.
    """

    example: str | None
    draft: str | None
    terms: Sequence[str]
    sources: Sequence[StrPath]
    rehearsal: bool
    model: str | Model | None


class SourceOptions(TypedDict, total=False):
    """Your files, and how to read them.

    Attributes:
        sources: Files, folders or Hub addresses of papers or questions.
        answers: Tables of a question set's answers.
        columns: The name that your files have for one of our keys, where it differs.
        encoding: The text encoding of your tables, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.
        memberships: Your own labels of the papers, in place of those that the terms give.
        skip_invalid: Report bad records of papers or documents, and go on without them.
        workers: How many processes to use. By default, one for each core, up to 8.
    """

    sources: Sequence[StrPath]
    answers: Sequence[StrPath]
    columns: Mapping[str, str] | None
    encoding: str | None
    memberships: StrPath | None
    skip_invalid: bool
    workers: int | None


class BuildOptions(SourceOptions, total=False):
    """The inputs of a first release.

    Attributes:
        sources: Files, folders or Hub addresses to read, in place of the recipe's own.
        answers: Tables of a question set's answers, in place of the recipe's own.
        documents: Tables of a question set's documents, in place of the recipe's own.
        private: The folder that gets the withheld answers, or has them from an earlier build.
        allow_recent: Accept papers of the last 14 days, which arXiv may not all have announced.
    """

    documents: Sequence[StrPath]
    private: StrPath | None
    allow_recent: bool


class ResolveOptions(BuildOptions, total=False):
    """What the next release adds.

    Attributes:
        sources: The new papers.
        questions: Tables of questions to add to a question set.
        answers: Tables of answers to add to a question set.
        documents: Tables of documents to add to a question set. They may repeat those that it has.
        private: The folder of the withheld answers, which are then published.
        memberships: Labels for the new papers, if the release's labels were imported.
        allow_gaps: Accept sources in which no paper is dated for weeks on end.
    """

    questions: Sequence[StrPath]
    allow_gaps: bool


class AmendOptions(SourceOptions, total=False):
    """The corrections.

    Attributes:
        withdraw: The ids of papers or documents whose text must go, for good.
        recipe: A recipe with the mended rules. The release keeps its own dates and rounds.
        sources: Papers that the release lacks, or mended questions of a question set.
        answers: Tables of answers that replace those of a question set.
        memberships: Imported labels for all the papers, in place of the release's.
        private: The folder of the withheld answers. Those are then corrected or voided in secret.
    """

    withdraw: Sequence[str]
    private: StrPath | None
    recipe: StrPath | None


class AuditOptions(SourceOptions, total=False):
    """The auditor's own sources.

    Attributes:
        sources: Your own papers, over all of the release's dates.
        answers: Your own answers, where the maintainer supplies them.
        memberships: Your own labels, if the release's labels were imported.
    """
