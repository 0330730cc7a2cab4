"""The rules for stamps, signatures, receipts, rosters and time-locks, which verify/ applies.

Each file says first what it decides. Read them in this order: timestamps.py, signatures.py,
attestations.py, receipts.py, admission.py, reveals.py, tlock.py, audits.py. They take bytes, and do
no I/O. anchors.py reads the roots and signers for them.
"""
