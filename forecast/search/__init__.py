"""Searching the papers before a cutoff."""
