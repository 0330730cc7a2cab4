"""`load`: a verified dataset, as the library `datasets` gives it."""
