"""The questions protocol: a maintainer's own binary, choice and number questions."""

PROTOCOLS = {"questions": __name__}
