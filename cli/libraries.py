"""The settings that the command, as the host, gives to other libraries. Python callers keep their own."""

import os

_QUIET = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",  # they would be drawn even where there is no terminal
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",  # TRL would report each training run to the Hub
    "TRANSFORMERS_VERBOSITY": "error",
}


def quieten() -> None:
    """Call this first: the libraries read their settings on import."""
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
