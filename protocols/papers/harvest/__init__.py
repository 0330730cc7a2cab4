"""Fetching papers from arXiv."""
