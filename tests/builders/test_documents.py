"""A problem in a TOML file is placed on the line of its key."""

import pytest

from foreseal.builders.documents import Document

TEXT = """\
# name = "a comment"
name = "a = b"
[rounds."2024.1"]  # a dot within a name
'chain'.hash = [
    "x = y",
]
[[directions]]
id = "a"
[[ directions ]]
  id = "b"
"""


@pytest.mark.parametrize(
    ("key", "line"),
    [
        (("name",), 2),
        (("rounds", "2024.1"), 3),
        (("rounds", "2024.1", "chain", "hash", 0), 4),
        (("directions", 0, "absent"), 7),
        (("directions", 1, "id"), 10),
        (("absent",), 1),
    ],
)
def test_a_key_is_placed(key, line, tmp_path):
    (path := tmp_path / "t.toml").write_text(TEXT)
    assert Document.read(path).place(key, "wrong").startswith(f"{path}:{line}: ")
