import pytest
from helpers.contest import FAVOURITE, RIVAL, Contest


@pytest.fixture(scope="session")
def played_once(tmp_path_factory, tsa, keys):
    return Contest(tmp_path_factory.mktemp("one-round"), tsa).play(favourite=FAVOURITE, rival=RIVAL)


@pytest.fixture(scope="session")
def played_twice(tmp_path_factory, tsa, keys):
    contest = Contest(tmp_path_factory.mktemp("two-rounds"), tsa, ("r1", "r2"))
    return contest.play("r1", favourite=FAVOURITE, rival=RIVAL).play(
        "r2", favourite=FAVOURITE, rival=RIVAL
    )


@pytest.fixture
def one_round(played_once, tmp_path):
    """A round that the favourite and the rival entered, and that has its roster."""
    return played_once.fork(tmp_path)


@pytest.fixture
def two_rounds(played_twice, tmp_path):
    return played_twice.fork(tmp_path)
