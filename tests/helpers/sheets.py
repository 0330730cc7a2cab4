"""Filling in a calibration's sheet by rule, as a stand-in for people."""

import csv


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_sheet(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def fill_sheet(path, answer):
    """`answer` gives a row's cells to fill in."""
    return write_sheet(path, [row | answer(row) for row in read_sheet(path)])
