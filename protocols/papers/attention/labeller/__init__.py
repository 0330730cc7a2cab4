"""A model that labels papers with directions, or drafts a codebook."""
