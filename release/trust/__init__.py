"""All that decides whom and what to trust. Each file states its rules first. Read them in order:

    timestamps.py     whether a token proves that some bytes existed by some time
    signatures.py     which key signed some bytes, and whose key that is
    attestations.py   who vouches for a sealed folder
    receipts.py       whether a forecast came before its outcome, and which roster counts
    admission.py      which commitments a roster lists

Those take bytes and do no I/O. The others fetch for them: anchors.py holds the built-in roots and
reads the verifier's own files, request_stamps.py asks authorities, and ssh_keygen.py signs.
"""
