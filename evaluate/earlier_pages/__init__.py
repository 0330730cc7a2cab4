"""The words and the look of pages of formats 1 to 3, which `verify` makes again word for word.

Nothing here may change what it writes. `evaluate/page/` writes today's pages, and lends the pieces
that have stayed the same: copy one of those here before you change what it gives.
"""
