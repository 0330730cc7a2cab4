"""What a release of papers holds, and how its fields follow from its papers."""
