"""`terms`: what a recipe's term rules do to its papers, for whoever writes them."""
