"""All that decides whom and what to trust. Each file states its rules first. Read them in order:

    timestamps.py     whether a token proves that some bytes existed by some time
    signatures.py     which key signed some bytes, and whose key that is
    attestations.py   who vouches for a sealed folder
    receipts.py       whether a forecast came before its outcome, and which roster counts
    admission.py      which commitments a roster lists, and who holds a name
    reveals.py        what a time-locked entry opens to, and when it is forfeited
    tlock.py          the time-lock's cryptography
    audits.py         whether an audit is independent

Those take bytes and do no I/O. The others fetch for them: anchors.py holds the built-in roots and
reads the verifier's own files, request_stamps.py asks authorities, request_beacon.py asks
drand, and ssh_keygen.py signs.
"""
