"""The checks of a release of papers: every row of its corpora, and what follows from them."""
