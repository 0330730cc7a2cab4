"""The demo, on synthetic data."""
