"""Every verdict on a release, a receipt, a roster and a stamp. Begin with verdict.py."""
