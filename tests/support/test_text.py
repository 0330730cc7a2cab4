"""Bytes become the right text, and no reading that is not Unicode goes unmentioned."""

import json

import pytest
from helpers.formats import table
from helpers.releases import paper, read_rows, some_papers, write_recipe
from helpers.spreadsheets import CSV
from hypothesis import given, settings
from hypothesis import strategies as st

import foreseal
from foreseal.support import markdown, packing
from foreseal.support.errors import InputWarning
from foreseal.support.text import as_text, read_text


def converted(data, encoding=None):
    notes = []
    return b"".join(as_text([data], "t", encoding, notes)), notes


@settings(max_examples=150)
@given(
    st.text('ab ,{"\n€¿™\u200b\x1b📊検Яé', min_size=1, max_size=20),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from([None, "cp1251"]),
)
def test_unicode_is_read_as_unicode_whatever_it_looks_like(text, form, named):
    assert converted(text.encode(form), named) == (text.encode(), [])


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Поиск", "cp1251"), ("検索", "shift-jis"), ("检索", "GBK"), ("café", "macintosh"), ("café", "latin-1")],
)  # fmt: skip
def test_a_named_encoding_is_used_and_mentioned(word, encoding):
    text, [note] = converted(f"id,{word}\n".encode(encoding), encoding)
    assert text.decode() == f"id,{word}\n"
    assert f"read as {encoding}, which gives {word!r}" in note


@pytest.mark.parametrize("encoding", ["cp9999", "rot13", "iso2022_jp"])
def test_an_encoding_that_cannot_be_used_is_refused(encoding):
    with pytest.raises(foreseal.InputError, match=encoding):
        converted(b"a", encoding)


@pytest.mark.parametrize("form", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32-be", "cp1252", "gbk"])  # fmt: skip
def test_the_text_is_the_same_wherever_a_file_is_cut(form):
    data = "id,text\r\n\r\n1,tea\r2,café".encode(form)
    for cut in range(4, len(data)):
        chunks = as_text([data[:cut], data[cut:]], "t", "gbk" if form == "gbk" else None, [])
        text = b"".join(chunks).decode(errors="replace")
        assert text == "id,text\n\n1,tea\n2,café", cut


def test_binary_data_is_refused_without_a_warning():
    notes = []
    with pytest.raises(foreseal.InputError, match="t: this is binary data"):
        list(as_text([bytes(range(1, 256))], "t", None, notes))
    assert notes == []


def build(cli, tmp_path, content, *flags, **tables):
    recipe = write_recipe(tmp_path, **tables)
    (tmp_path / "papers.jsonl").write_bytes(content)
    return cli("build", recipe, "-o", tmp_path / "out", *flags)


def titled(*titles):
    rows = [paper(f"p{n}", "2024-01-01", "fruit", title=each) for n, each in enumerate(titles)]
    return table(rows)


def titles(release):
    return [row["title"] for row in read_rows(release / "corpora/fruit.jsonl")]


@pytest.mark.parametrize(
    ("flags", "key", "title"),
    [
        ([], {}, "Ïîèñê"),
        (["--encoding", "cp1251"], {}, "Поиск"),
        ([], {"encoding": "cp1251"}, "Поиск"),
        (["--encoding", "cp1251"], {"encoding": "koi8-r"}, "Поиск"),
    ],
)
def test_a_source_takes_its_encoding_from_the_flag_or_the_recipe(flags, key, title, cli, tmp_path):
    result = build(cli, tmp_path, titled("Поиск").encode("cp1251"), "--json", *flags, corpus=key)
    assert titles(tmp_path / "out") == [title]
    assert f"which gives {title!r}" in result.json["warnings"][0]
    assert "encoding" not in (tmp_path / "out/recipe.json").read_text()


DAMAGED = {
    "mixed": titled("café", "na@ve").encode().replace(b"@", "ï".encode("cp1252")),
    "one bad byte": titled("café", "na@ve").encode().replace(b"@", b"\xff"),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_utf8_that_is_mixed_or_damaged_is_never_read_in_silence(kind, cli, tmp_path):
    guessed = build(cli, tmp_path / "a", DAMAGED[kind])
    assert "read as Windows-1252, which gives 'cafÃ©'" in " ".join(guessed.out.split())
    told = build(cli, tmp_path / "b", DAMAGED[kind], "--encoding", "utf-8")
    assert (told.code, "papers.jsonl:3: not valid UTF-8" in told.err) == (2, True)


def test_damage_far_into_a_large_file_is_refused_with_its_line(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_CHUNK", 64)
    content = titled("café", *["plain"] * 20, "na@ve").encode().replace(b"@", b"\xef")
    assert "papers.jsonl:23: not valid UTF-8" in build(cli, tmp_path, content).err


def test_a_recipe_and_a_codebook_are_warned_of(cli, tmp_path):
    recipe = write_recipe(tmp_path, tail="# café\n", books={"fruit": {"name": "Frücht"}})
    for path in (recipe, tmp_path / "codebooks/fruit.toml"):
        path.write_bytes(path.read_text(encoding="utf-8").encode("cp1252"))
    warnings = cli("build", recipe, "-o", tmp_path / "out").err.splitlines()
    assert [line.split(": ")[:3] for line in warnings] == [
        ["warning", str(path), "it is not Unicode, and was read as Windows-1252, which gives"
         f" {word!r}; if that is wrong, name a table's encoding with --encoding, or convert the file to UTF-8"]
        for path, word in ((recipe, "café"), (tmp_path / "codebooks/fruit.toml", "Frücht"))
    ]  # fmt: skip


def test_memberships_and_the_next_releases_papers_are_warned_of(cli, tmp_path):
    labels = f"Метки\nid,field,directions\n{some_papers()[-5]['id']},fruit,fig\n"
    labels += "".join(f"{each['id']},tools,saw\n" for each in some_papers())
    (tmp_path / "labels").write_bytes(labels.encode("cp1251"))
    (tmp_path / "new").write_bytes(
        table([paper("n", "2025-01-02", "fruit tools", title="Поиск")]).encode("cp1251")
    )
    flags = "--memberships", tmp_path / "labels", "--encoding", "cp1251", "--json"
    first = cli("build", write_recipe(tmp_path), "-o", tmp_path / "a", *flags)
    assert "which gives 'Метки'" in first.json["warnings"][0]
    with (tmp_path / "labels").open("a") as file:
        file.write("n,fruit,fig\n")
    more = "--source", tmp_path / "new", "--until", "2025-01-05", "--version", "2"
    second = cli("resolve", tmp_path / "a", "-o", tmp_path / "b", *more, *flags)
    assert "which gives 'Поиск'" in json.dumps(second.json["warnings"], ensure_ascii=False)
    assert titles(tmp_path / "b")[-1] == "Поиск"


def test_a_submission_is_warned_of(cli, pristine, tmp_path):
    (tmp_path / "s").write_bytes(("Прогноз\n" + CSV).encode("cp1251"))
    result = cli("score", pristine, tmp_path / "s", "--allow-missing", "--encoding", "cp1251")
    assert (result.code, result.err.count("which gives 'Прогноз'")) == (0, 1)


def test_a_caller_without_a_report_gets_a_python_warning(tmp_path):
    (tmp_path / "t").write_bytes("café".encode("cp1252"))
    with pytest.warns(InputWarning, match="not Unicode"):
        assert read_text(tmp_path / "t") == "café"


def test_control_characters_do_not_reach_markdown():
    assert markdown.escape("a\x1bb\x9bc\u202e") == r"a\\x1bb\\x9bc\\u202e"
    assert markdown.fenced("a\x1b\r\n\tb\r c") == "```\na\\x1b\n\tb\\r c\n```"


def test_terminal_escapes_reach_no_prose_of_a_release(tmp_path):
    about = {"name": "a\x9b2J", "description": "\x1b]0;title\x07", "citation": "\x1b[31m"}
    recipe = write_recipe(tmp_path, dataset=about, books={"fruit": {"name": "F\x9b1m"}})
    foreseal.build(recipe, tmp_path / "out")
    for path in [
        *(tmp_path / "out").glob("*.md"),
        *(tmp_path / "out").glob("*.py"),
        tmp_path / "out/LICENSE",
    ]:
        assert not set("\x1b\x07\x9b") & set(path.read_text(encoding="utf-8")), path.name


def test_papers_that_are_to_be_labelled_are_warned_of(cli, server, tmp_path):
    recipe = write_recipe(tmp_path)
    (tmp_path / "papers.jsonl").write_bytes(titled("Поиск").encode("cp1251"))
    result = cli("label", recipe, *server.flags, "--dry-run", "--encoding", "cp1251")
    assert (result.code, "which gives 'Поиск'" in result.err) == (0, True)
