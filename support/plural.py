"""Counts in words."""


def counted(count: int, noun: str) -> str:
    """Such as "1 paper" or "1,200 papers"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
