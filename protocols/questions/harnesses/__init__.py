"""Evaluation harnesses: reading their logs, and writing a task for one."""
