"""Stored records, their JSON Schemas, and the interface of a protocol."""
