"""Running the `score.py` of a release, and holding it to Foreseal's own scores."""

import json
import os
import subprocess
import sys

import msgspec
import pytest

import foreseal

# CI names the oldest Python that the evaluator supports.
PYTHON = os.environ.get("FORESEAL_OLDEST_PYTHON", sys.executable)


def run_evaluator(release, *arguments, flags=("-I", "-S"), **options):
    command = [PYTHON, *flags, release / "score.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def assert_within(ours, theirs, place=""):
    """Every key of the evaluator's must be Foreseal's too, with the same value."""
    if isinstance(ours, dict):
        if place.endswith(("intervals", "coverage", "results")):
            assert ours.keys() == theirs.keys(), place
        for key, value in ours.items():
            assert_within(value, theirs[key], f"{place}/{key}")
    elif isinstance(theirs, float | list):
        assert ours == pytest.approx(theirs, abs=1e-9, rel=0), place
    else:
        assert ours == theirs, place


def as_flags(keywords):
    for key, value in keywords.items():
        if key == "where":
            value = [f"{name}={each}" for name, values in value.items() for each in values]
        flag = "--" + key.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            yield flag if each is True else f"{flag}={each}"


def assert_scores_agree(release, submission, scope=None, judgments=None, **options):
    """Returns the evaluator's report."""
    flags = [
        *(["--scope", scope] if scope else []),
        *(["--judgments", judgments] if judgments else []),
    ]
    done = run_evaluator(release, submission, "--json", *flags, *as_flags(options))
    assert (done.returncode, done.stderr) == (0, "")
    report = foreseal.score(
        release, submission, scope=scope, judgments=[judgments] if judgments else (), **options
    )
    ours, theirs = json.loads(done.stdout), json.loads(msgspec.json.encode(report))
    assert_within({key: ours[key] for key in ("release", "scope", "results", "amended")}, theirs)
    assert (ours["slice"], ours["later_text"]) == (theirs["slice"], theirs["later_text"])
    return ours
