"""Searching the documents before a cutoff."""
