"""An outage is sat out for as long as the pauses last, and nothing else is tried again."""

import pytest

from foreseal.support.retry import Outage, retry


def failing(*errors):
    left = list(errors)

    def attempt():
        if left:
            raise left.pop(0)
        return "done"

    return attempt


def test_each_wait_is_the_pause_or_what_the_server_asks_for():
    waits = []
    assert retry(failing(Outage("a"), Outage("b", 7)), iter([1, 2]), 10, waits.append) == "done"
    assert waits == [1, 7]


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([Outage("a"), Outage("b"), Outage("c")], [1, 2]),
        ([Outage("too long", 11)], []),
        ([ValueError()], []),
        ([KeyboardInterrupt()], []),
    ],
)
def test_it_gives_up_with_the_last_error(errors, expected):
    waits = []
    with pytest.raises(type(errors[-1])) as caught:
        retry(failing(*errors), [1, 2], 10, waits.append)
    assert caught.value is errors[-1]
    assert waits == expected


def test_a_wait_that_is_cut_short_ends_the_attempts():
    with pytest.raises(Outage):
        retry(failing(Outage("a")), [1], wait=lambda seconds: True)
