"""Research attention: which directions of a field gain or lose their share of papers."""
