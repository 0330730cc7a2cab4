"""A model that rates ideas against papers, and the sealed record of its ratings."""
