"""Idea forecasting: which ideas a topic's next papers will carry out."""
