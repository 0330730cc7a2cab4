"""Plumbing that knows nothing of benchmarks: errors, limits, files, tables, time and progress."""

VERSION = "0.5.0"
