"""The questions protocol: a maintainer's own binary, choice, number and text questions."""

PROTOCOLS = {"questions": __name__}
