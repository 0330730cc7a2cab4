"""`run --model`: one call for each question, whose reply is read by the release's own rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, cast

from foreseal.forecast.ask_code import with_details
from foreseal.forecast.run_record import RunRecord
from foreseal.forecast.runner import Answered, Runner
from foreseal.models.answers import said_in
from foreseal.models.budget import rough_tokens
from foreseal.models.client import Message, connect
from foreseal.models.dialogue import Dialogue, user
from foreseal.models.journal import work_folder
from foreseal.protocols.questions.images import as_uri
from foreseal.protocols.questions.prompting import PROMPTS, prompt
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.submissions import read_reply
from foreseal.release.reader import Release
from foreseal.release.submissions import canonical_row
from foreseal.schemas.runs import Estimate, Model, Transcript, model_settings
from foreseal.support import progress


@dataclass
class AnsweringModel(Runner):
    """A reply that is blank or unusable is written as that, and is wrong. It gets no second try."""

    release: Release
    model: Model
    show: Sequence[str]

    def __post_init__(self) -> None:
        self.name = self.model.name

    def estimate(self, questions: Sequence[Question]) -> Estimate:
        calls = len(questions)
        tokens = sum(rough_tokens(self._prompt(each)) for each in questions)
        return Estimate(calls, calls, tokens, tokens, calls * self.model.reply_tokens)

    def run(self, questions: Sequence[Question], output: Path) -> Answered:
        rows = []
        transcripts = []
        cut = 0
        with (
            connect(self.model, work_folder(output), self.release.digest) as client,
            progress.track("Asking", len(questions)) as advance,
        ):

            def ask(question: Question) -> tuple[dict[str, Any], Transcript, bool]:
                talk = Dialogue(client)
                reply = talk.say([self._message(question)])
                answer = read_reply(self._rules, question, said_in(reply.content))
                row = canonical_row(self.release, question, answer, self.name)
                return row, self._transcript(question, talk), reply.is_cut

            for row, transcript, is_cut in client.map(ask, questions):
                rows.append(row)
                transcripts.append(transcript)
                cut += is_cut
                advance(1)
        if cut:
            self.warnings = (
                f"replies that were cut off: {cut:,}; --reply-tokens allows longer ones",
            )
        settings = {"forecaster": self.name, "show": list(self.show), **model_settings(self.model)}
        del settings["model"]  # the record has a key of its own for the name
        record = RunRecord(self.release.digest, self.name, PROMPTS.hashes, settings, transcripts)
        return Answered(rows, record, client.budget.calls)

    @property
    def _rules(self) -> Settings:
        return cast(QuestionsRecipe, self.release.recipe).questions

    def _prompt(self, question: Question) -> str:
        return prompt(self._rules, with_details(self.show, question))

    def _message(self, question: Question) -> Message:
        if not question.image:
            return user(self._prompt(question))
        image = {"url": as_uri(question.image, self.release.sealed.read)}
        text = {"type": "text", "text": self._prompt(question)}
        return {"role": "user", "content": [{"type": "image_url", "image_url": image}, text]}

    def _transcript(self, question: Question, talk: Dialogue) -> Transcript:
        # The release has the image, so the record needs only the words.
        calls = tuple(each | {"messages": [user(self._prompt(question))]} for each in talk.calls)
        return Transcript(
            id=question.id,
            cutoff=date.min,
            failure=None,
            searches=0,
            retrieved=(),
            recent_share=None,
            usage=talk.usage,
            calls=calls,
        )
