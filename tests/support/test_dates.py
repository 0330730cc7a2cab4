"""dateutil reads a day, but never makes up a part of it or chooses between two readings."""

import subprocess
import sys

import pytest

from foreseal.support.dates import parse_time


@pytest.mark.parametrize(
    ("spelling", "moment"),
    [
        ("2024.3.4", "2024-03-04 00:00"),
        ("4.4.2024", "2024-04-04 00:00"),
        ("Sept. 3rd, 2024", "2024-09-03 00:00"),
        ("Thurs, 22Feb2024 12:30 am", "2024-02-22 00:30"),
        ("22 Feb 2024 10:00 GMT+03:00", "2024-02-22 07:00"),
    ],
)
def test_a_spelling_of_one_moment_is_read(spelling, moment):
    assert str(parse_time(spelling)) == f"{moment}:00+00:00"


@pytest.mark.parametrize(
    "spelling",
    ["4/3/2024", "2024/13/01", "2024 Feb", "22 Feb", "22 Feb 24", "45 Feb 2024", "2024 Mon 3", "10:30", "22 Feb 2024 10:00 EST"],
)  # fmt: skip
def test_any_other_is_refused(spelling):
    with pytest.raises(ValueError, match="write it as YYYY-MM-DD"):
        parse_time(spelling)


def test_our_own_dates_need_no_slow_import():
    code = (
        "import sys, foreseal.support.retry; from foreseal.support.dates import parse_time;"
        "parse_time('2024-02-22T10:00:00Z'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dateutil", "tenacity"} & set(loaded)
