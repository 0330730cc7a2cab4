"""The tables of any dataset folder, read by their content whatever their format."""
