"""Seeded damage for any parser."""

from random import Random

import foreseal

SPLINTERS = [
    *(bytes([b]) for b in b'\0\n\r",;{}[]<>\\=.-9 \xff\xe9'),
    b"null",
    b"1e999",
    b"true",
    b"\\ud800",
    b"\\u0000",
    b"[]",
    b"{}",
    b'""',
    b"9" * 5000,
    b"[" * 3000,
    b"\xef\xbb\xbf",
]


def damaged(data, rounds):
    random = Random(len(data))
    for _ in range(rounds):
        spoilt = bytearray(data)
        for _ in range(random.choice([1, 1, 3])):
            start = random.randrange(len(spoilt) + 1)
            end = start + random.choice([0, 1, 1, 4, 12, 10**6])
            borrowed = data[(at := random.randrange(len(data))) : at + 20]
            spoilt[start:end] = random.choice(
                [b"", borrowed, random.choice(SPLINTERS), random.choice(SPLINTERS)]
            )
        yield bytes(spoilt)


def survives(path, read, rounds):
    refused = 0
    for data in damaged(path.read_bytes(), rounds):
        path.write_bytes(data)
        try:
            read()
        except foreseal.InputError as error:
            assert path.name in str(error) or "toml" in str(error)
            refused += 1
    assert refused > rounds // 10
