"""Writing cells that a spreadsheet will open."""


def inert(cell: object) -> object:
    """A cell that stays text: a spreadsheet would run one that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell
