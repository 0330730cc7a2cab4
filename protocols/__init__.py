"""The built-in protocols, one folder each. None imports another."""
