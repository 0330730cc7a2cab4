"""Readers for the files that papers come in."""
