"""All that knows arXiv, terms or codebooks: the protocols `attention` and `ideas`."""

PROTOCOLS = {"attention": f"{__name__}.attention", "ideas": f"{__name__}.ideas"}
COMMANDS = f"{__name__}.commands"
