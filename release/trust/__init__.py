"""All that decides whom and what to trust: signatures, timestamps and receipts."""
