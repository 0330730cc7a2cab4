"""How a page puts the answer to "which gains most" into words. All is synthetic."""

import pytest
from helpers.releases import make_release
from msgspec.structs import replace

from foreseal.protocols.papers.attention.page import AttentionWording
from foreseal.protocols.papers.attention.records import Share
from foreseal.release.reader import open_release


@pytest.fixture(scope="module")
def worded(tmp_path_factory):
    """Words an answer, given the earlier and the later share of a question's first two options."""
    release = open_release(make_release(tmp_path_factory.mktemp("attention")))
    question = next(q for q in release.questions.values() if q.task == "comparison")
    question = replace(question, directions=question.directions[:2])

    def answer(*moves):
        shares = tuple(
            Share(id, *move) for id, move in zip(question.directions, moves, strict=True)
        )
        given = replace(
            release.answers[question.id], shares=shares, accepted=question.directions[:1]
        )
        asked = AttentionWording(release).question(question, given)
        return asked.answer.replace(asked.headings[0], "A").replace(asked.headings[1], "B")

    return answer


def test_a_fall_that_wins_is_called_a_fall_and_every_change_is_shown(worded):
    assert worded(("1/2", "2/5"), ("1/2", "1/4")) == (
        "All of them fell, and A fell least. "
        "A: 50.0% to 40.0% (-10.0 points); B: 50.0% to 25.0% (-25.0 points)"
    )


def test_a_small_change_gets_the_digits_that_show_it(worded):
    assert worded(("1/4", "1/2"), ("17/200", "2124/25000")) == (
        "A gained most. A: 25.000% to 50.000% (+25.000 points); B: 8.500% to 8.496% (-0.004 points)"
    )
