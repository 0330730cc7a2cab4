"""What a page tells its reader of its data, its slice and its audits."""

from foreseal.evaluate.leaderboard.results import AuditResult, Leaderboard
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.support.wording import counted

SYNTHETIC = "Synthetic data: these scores say nothing about the real world."

_RANKINGS = {
    "same": "Under the auditor's answers the ranking is the same.",
    "differs": "Under the auditor's answers the ranking differs.",
    "unknown": "Whether the ranking holds is unknown.",
}


def about_a_slice(page: Leaderboard) -> str:
    return (
        f"SLICE: only the questions with {page.slice}, which this page's maker chose. These are not "
        "the standings on the whole question set, or those of any round."
    )


def about_an_audit(audit: AuditResult, wording: Wording) -> str:
    who = audit.auditor or (f"The holder of the key {audit.key}" if audit.key else "Someone")
    standing = f"not independent, as {audit.doubt}" if audit.doubt else "independent"
    outcomes = f"another outcome for {audit.other_outcomes:,} of {counted(audit.checked, 'answer')}"
    findings = [*wording.audit_findings(audit.papers), outcomes]
    found = listed(findings, most=len(findings))
    unchecked = f" {counted(audit.unchecked, 'answer')} went unchecked." if audit.unchecked else ""
    return (
        f"{who} audited version {audit.version} ({standing}), and found {found}.{unchecked} "
        f"{_RANKINGS[audit.ranking]}"
    )
