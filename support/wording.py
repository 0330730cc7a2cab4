"""Small turns of phrase that messages share."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 paper" or "2,000 papers". Give `plural` if it is not the noun with an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
