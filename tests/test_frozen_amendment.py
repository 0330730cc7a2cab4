"""An amendment as this format first stored it must go on verifying. The example is synthetic."""

from helpers.evaluator import run_evaluator
from helpers.releases import ROOT

import foreseal

FIRST, AMENDED = (ROOT / "tests/frozen/amended-format-2" / name for name in ("first", "amended"))


def test_it_verifies_with_its_parent_and_by_its_own_evaluator():
    assert foreseal.verify(AMENDED, parents=[FIRST]).verdict == "ok"
    assert len(foreseal.verify(AMENDED).excused) == 1
    assert run_evaluator(AMENDED, "--check").returncode == 0


def test_its_record_reads_as_it_did():
    (record,) = foreseal.diff(FIRST, AMENDED).amendments
    assert (record.withdrawn, len(record.rules), len(record.voided_questions)) == (("p4",), 2, 1)
