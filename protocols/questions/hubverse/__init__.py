"""A forecast hub in the hubverse format: its settings, its forecasts and its observations."""
