"""`run --forecaster mdf`: what a checkpoint may be asked, and the record of its answers."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from foreseal.forecast.run_record import RunRecord, recent_start
from foreseal.forecast.runner import Answered, Runner
from foreseal.forecast.view import UndatedText, View
from foreseal.models.journal import Journal, open_journal, work_folder
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.ideas.mdf import inference, wording
from foreseal.protocols.papers.ideas.mdf.artifacts import StageName
from foreseal.protocols.papers.ideas.mdf.base import fetch_same
from foreseal.protocols.papers.ideas.mdf.checkpoint import Checkpoint
from foreseal.protocols.papers.ideas.mdf.memory import recall
from foreseal.protocols.papers.ideas.records import Episode
from foreseal.release.checksums import sha256
from foreseal.release.submissions import canonical_row
from foreseal.schemas.runs import Transcript, Usage
from foreseal.support import canonical, progress
from foreseal.support.errors import InputError, suggest
from foreseal.support.paths import StrPath, several
from foreseal.support.wording import counted

PARTS = ("memory", "prior", "reinforcement")


class Mdf(Runner):
    """A checkpoint as a forecaster. It refuses what it may not answer before it loads a weight."""

    def __init__(
        self,
        evidence: PaperEvidence,
        episodes: Sequence[Episode],
        checkpoint: StrPath | None = None,
        without: Sequence[str] = (),
        base: str | None = None,
    ) -> None:
        without = several(without)
        if checkpoint is None:
            raise InputError("--forecaster mdf needs --checkpoint; `foreseal mdf` trains one")
        for part in sorted(set(without) - set(PARTS)):
            raise InputError(f"--without: there is no part {part!r}{suggest(part, PARTS)}")
        self._evidence = evidence
        self._base = base
        self._checkpoint = Checkpoint(Path(checkpoint))
        self._without = sorted(set(without))
        self._manifest = self._checkpoint.manifest
        self._memory = self._checkpoint.memory
        self.name = "-without-".join(["mdf", *self._without])
        self.warnings = self._manifest.warnings
        self._calls = 0
        if "reinforcement" in without:  # the utilities are that stage's work too
            self._memory = [msgspec.structs.replace(each, utility=0.0) for each in self._memory]
        elif "realization" not in self._manifest.stages:
            raise InputError(
                f"{checkpoint}: it has no realization stage; train one, or pass --without reinforcement"
            )
        unknown = {each.field for each in episodes} - {each.topic for each in self._memory}
        if unknown and "memory" not in without:
            raise InputError(
                f"{checkpoint}: it has no memory of {', '.join(sorted(unknown))}; ask only its own "
                "topics with --question, or pass --without memory"
            )
        self._require_later_cutoffs(episodes)
        self._checkpoint.require_dates_of(evidence.release)
        evidence.require_dated(episodes)

    def run(self, questions: Sequence[Episode], output: Path) -> Answered:
        rows = []
        transcripts = []
        with (
            open_journal(work_folder(output)) as journal,
            progress.track("Forecasting", len(questions)) as advance,
        ):
            for episode in questions:
                row, transcript = self._answer(episode, journal)
                if row:
                    rows.append(row)
                transcripts.append(transcript)
                advance(1)
        settings = {
            "forecaster": self.name,
            "checkpoint": self._checkpoint.digest,
            "last_paper": str(self._manifest.last_paper),
            "without": self._without,
            "allow_later_text": self._evidence.allow_later_text,
        }
        release = self._evidence.release.digest
        model = self._manifest.base.name
        record = RunRecord(release, model, wording.PROMPTS.hashes, settings, transcripts)
        return Answered(rows, record, self._calls)

    def _answer(
        self, episode: Episode, journal: Journal
    ) -> tuple[dict[str, Any] | None, Transcript]:
        release = self._evidence.release
        topic = episode.field
        cutoff = episode.cutoff
        view = View(topic, cutoff, self._evidence.documents(topic, cutoff))
        # Leaving out the prior's score changes the ranking alone, so it shares the drafts.
        changes = not self._evidence.allow_later_text, [p for p in self._without if p != "prior"]
        source = release.digest, self._checkpoint.digest, wording.PROMPTS.hashes
        key = sha256(canonical.row((*source, episode.id, changes)))
        if (stored := journal.get(key)) is None:
            memory = [] if "memory" in self._without else recall(self._memory, topic, cutoff)
            seed = self._manifest.stages["prior"].settings["seed"]
            seed = int(sha256(f"{seed}/{episode.id}".encode())[:8], 16)
            made = inference.draft(self._writer, release.codebook(topic).name, view, memory, seed)
            self._calls += sum(len(each.replies) for each in made)
            stored = journal.put(key, msgspec.to_builtins(made))
        drafts = msgspec.convert(stored, list[inference.SampledIdea])
        ideas = inference.choose(drafts, 0 if "prior" in self._without else inference.PRIOR_WEIGHT)
        replies = sum(len(each.replies) for each in drafts)
        transcript = Transcript(
            id=episode.id,
            cutoff=cutoff,
            failure=None if ideas else "no sample could be read as a triple and an idea",
            searches=sum(len(each.replies) > 1 for each in drafts),
            retrieved=tuple(dict.fromkeys(paper for each in drafts for paper in each.evidence)),
            recent_share=view.share_since(recent_start(cutoff)),
            usage=Usage(replies, served=(self._manifest.base.name,)),
            calls=tuple(msgspec.to_builtins(drafts)),
        )
        row = canonical_row(release, episode, ideas, self.name) if ideas else None
        return row, transcript

    def _require_later_cutoffs(self, episodes: Sequence[Episode]) -> None:
        last_paper = self._manifest.last_paper
        last_text = self._manifest.last_text
        limit = last_paper if self._evidence.allow_later_text else last_text
        if early := [each for each in episodes if each.cutoff <= limit]:
            what = "paper" if limit == last_paper else "paper's text"
            raise InputError(
                f"the last training {what} is dated {limit}, so {counted(len(early), 'episode')} cannot be "
                f"forecast; pass --from-cutoff with a later day",
                *(f"{each.id} has the cutoff {each.cutoff}" for each in early),
            )
        is_accepted = all(self._evidence.accepts_undated(each.cutoff) for each in episodes)
        if not is_accepted and any(paper.text_date is None for paper in self._manifest.papers):
            raise UndatedText(
                "the checkpoint was trained on undated text, which may be from after these cutoffs; "
                "train it on dated text, or pass --allow-later-text"
            )

    @cached_property
    def _writer(self) -> inference.Writer:
        folder = fetch_same(self._manifest.base, self._base)
        from foreseal.protocols.papers.ideas.mdf.weights import Policies

        tuned: list[StageName] = ["prior", "realization"]
        if "reinforcement" in self._without:
            tuned.remove("realization")
        return Policies(folder, {stage: self._checkpoint.adapter(stage) for stage in tuned})
