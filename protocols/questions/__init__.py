"""The questions protocol: a maintainer's own binary, choice and number questions."""
