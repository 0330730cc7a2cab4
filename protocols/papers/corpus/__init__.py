"""Frozen corpora from papers: harvesting, reading sources, matching terms, and counting."""
