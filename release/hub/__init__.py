"""Sealed folders on the Hugging Face Hub."""
