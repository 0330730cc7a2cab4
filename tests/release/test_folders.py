"""Sealed folders as people have them."""

import json
import os
import shutil
import subprocess

import pytest
from helpers.releases import (
    faults,
    make_release,
    read_rows,
    reseal,
    sha256,
    some_papers,
    write_recipe,
    write_rows,
)

import foreseal
from foreseal.release.hub.gitattributes import with_our_rules
from foreseal.support import limits

NAMES = ["a.txt", "sub dir/café.txt"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data/sub dir").mkdir(parents=True)
    for name in NAMES:
        (tmp_path / "data" / name).write_text(f"{name}\nline\n")
    return tmp_path / "data"


FORMS = {
    "plain": lambda pairs: "".join(f"{h}  {n}\n" for h, n in pairs).encode(),
    "bom": lambda pairs: "".join(f"{h}  {n}\n" for h, n in pairs).encode("utf-8-sig"),
    "utf-16 and crlf": lambda pairs: "".join(f"{h}  {n}\r\n" for h, n in pairs).encode("utf-16"),
    "upper case, binary mark": lambda pairs: "\n".join(
        f"{h.upper()} *{n}" for h, n in pairs
    ).encode(),
    "dot slash, comments": lambda pairs: "".join(
        f"# file\n\n{h}  ./{n}\n" for h, n in pairs
    ).encode(),
    "old mac": lambda pairs: "".join(f"{h}  {n}\r" for h, n in pairs).encode(),
    "bsd": lambda pairs: "".join(f"SHA256 ({n}) = {h}\n" for h, n in pairs).encode(),
    "nfd": lambda pairs: "".join(f"{h}  {n}\n" for h, n in pairs).replace("é", "e\u0301").encode(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("victim", NAMES)
def test_every_form_of_checksum_file_is_read_to_its_first_and_last_line(form, victim, folder):
    (folder / "SHA256SUMS").write_bytes(
        FORMS[form]([(sha256(folder / name), name) for name in NAMES])
    )
    assert foreseal.verify(folder).verdict == "ok"
    (folder / victim).write_text("changed")
    assert faults(foreseal.verify(folder)) == {("mismatch", victim)}


def test_seal_writes_what_sha256sum_writes_for_awkward_names(folder):
    awkward = ["back\\slash", "line\nfeed", "e\u0301", " lead", "*star", "-"]
    for name in awkward:
        (folder / name).write_text(name)
    foreseal.seal(folder)
    theirs = subprocess.check_output(["sha256sum", "--", *sorted(NAMES + awkward[:-1])], cwd=folder)
    assert set(theirs.splitlines()) < set((folder / "SHA256SUMS").read_bytes().splitlines())
    subprocess.run(
        ["sha256sum", "-c", "--strict", "SHA256SUMS"],
        cwd=folder,
        check=True,
        stdin=subprocess.DEVNULL,
    )
    assert foreseal.verify(folder).verdict == "ok"


def test_names_that_collide_are_refused(folder):
    foreseal.seal(folder)
    (folder / "sub dir/cafe\u0301.txt").write_text(NAMES[1] + "\nline\n")
    assert foreseal.verify(folder).verdict == "failed"
    with pytest.raises(foreseal.InputError, match="accents"):
        foreseal.seal(folder)


def test_sealing_again_reports_the_seal_that_it_replaces(folder):
    first = foreseal.seal(folder)
    assert foreseal.seal(folder) == first
    (folder / "a.txt").write_text("changed")
    assert foreseal.seal(folder).replaced == first.digest


@pytest.mark.parametrize(
    "line",
    [
        "HASH  /etc/hostname",
        "HASH  ../pipe",
        "HASH  sub dir/../../pipe",
        "HASH  C:\\x",
        "HASH  a.txt",
        "HASH  ./a.txt",
        "nonsense",
        "abc  a.txt",
    ],
)
def test_a_bad_manifest_line_fails_and_nothing_is_opened(line, folder):
    os.mkfifo(folder.parent / "pipe")  # opening it would hang the test
    foreseal.seal(folder)
    with (folder / "SHA256SUMS").open("a") as file:
        file.write(line.replace("HASH", sha256(folder / "a.txt")) + "\n")
    assert faults(foreseal.verify(folder)) == {("bad-manifest", "SHA256SUMS")}


@pytest.mark.parametrize("content", [b"", b"# nothing\n", b"\xff\xff"])
def test_an_empty_or_unreadable_manifest_fails(content, tmp_path):
    (tmp_path / "SHA256SUMS").write_bytes(content)
    assert faults(foreseal.verify(tmp_path)) == {("bad-manifest", "SHA256SUMS")}


def test_a_manifest_beyond_the_limit_is_not_read(tmp_path):
    with (tmp_path / "SHA256SUMS").open("wb") as file:
        file.truncate(limits.MANIFEST_BYTES + 1)
    assert "limit of 64 MiB" in foreseal.verify(tmp_path).findings[0].message


@pytest.mark.parametrize("name", ["dataset.json", "references/answers.jsonl", "SHA256SUMS"])
@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")], ids=["pipe", "device"]
)
def test_a_pipe_or_device_is_refused_without_being_read(
    name, make, release, pristine, cli, tmp_path
):
    foreseal.run(pristine, "uniform", tmp_path / "s")
    (release / name).unlink()
    make(release / name)
    assert [finding.path for finding in foreseal.verify(release).findings] == [name]
    assert cli("score", release, tmp_path / "s").code == 1
    assert cli("seal", release).code == 2


def git(folder, *arguments):
    identity = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.org",
        "-c",
        "commit.gpgsign=false",
    ]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_a_git_clone_verifies_and_a_converted_one_is_explained(release, tmp_path):
    git(release, "init")
    git(release, "add", ".")
    git(release, "commit", "-m", "Release")
    git(tmp_path, "-c", "core.autocrlf=true", "clone", release, "converted")
    assert {finding.code for finding in foreseal.verify(tmp_path / "converted").findings} == {
        "line-endings"
    }
    (release / ".gitattributes").write_bytes(with_our_rules(b"* text=auto\n", []))
    git(release, "add", ".")
    git(release, "commit", "-m", "Keep line ends")
    git(tmp_path, "-c", "core.autocrlf=true", "clone", release, "kept")
    (tmp_path / "kept/corpora/.DS_Store").write_text("clutter")
    assert foreseal.verify(tmp_path / "kept").verdict == "ok"


def test_our_lfs_rules_match_awkward_names_exactly(tmp_path):
    git(tmp_path, "init")
    (tmp_path / ".gitattributes").write_bytes(with_our_rules(b"", ["d/a b [1]*.csv"]))
    names = ["d/a b [1]*.csv", "d/a b 1.csv", "x/d/a b [1]*.csv"]
    output = subprocess.check_output(
        ["git", "check-attr", "filter", *names], cwd=tmp_path, text=True
    )
    assert [line.split()[-1] for line in output.splitlines()] == [
        "lfs",
        "unspecified",
        "unspecified",
    ]


def test_an_lfs_pointer_is_named_as_such(release):
    (release / "corpora/fruit.jsonl").write_text(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"
    )
    assert faults(foreseal.verify(release)) == {("lfs-pointer", "corpora/fruit.jsonl")}


def test_a_folder_laid_out_like_raps_gets_its_corpora_checked_and_serves_as_a_source(
    pristine, cli, tmp_path
):
    theirs = tmp_path / "rap"
    shutil.copytree(
        pristine,
        theirs,
        ignore=shutil.ignore_patterns("recipe.json", "memberships", "croissant.json"),
    )
    for name in (
        "dataset.json",
        "scopes.json",
        "corpus_manifest.json",
        "questions.jsonl",
        "references/answers.jsonl",
    ):
        (theirs / name).write_text(json.dumps({"other": "keys", "version": "1.0"}) + "\n")
    for path in theirs.glob("corpora/*"):
        write_rows(
            path,
            [
                {key: value for key, value in row.items() if key != "text_date"}
                for row in read_rows(path)
            ],
        )
    reseal(theirs)
    result = cli("verify", theirs)
    assert (result.code, result.out.split("\n")[0]) == (
        0,
        "OK: folder, checksums and corpus records only; maker not identified",
    )
    assert "nothing can be derived" in result.out
    assert "not a Foreseal release" in cli("score", theirs, tmp_path / "s").err

    foreseal.build(write_recipe(tmp_path / "in", []), tmp_path / "ours", sources=[theirs])
    assert (tmp_path / "ours/corpora/fruit.jsonl").read_bytes() == (
        pristine / "corpora/fruit.jsonl"
    ).read_bytes()

    rows = read_rows(theirs / "corpora/tools.jsonl")
    write_rows(theirs / "corpora/tools.jsonl", [*rows[:2], rows[0], rows[3] | {"date": "soon"}])
    reseal(theirs)
    assert [finding.message[:7] for finding in foreseal.verify(theirs).findings] == [
        "line 3:",
        "line 4:",
    ]
    write_rows(theirs / "corpora/tools.jsonl", [{"key": "a", "first_submitted": "2024-01-01"}])
    reseal(theirs)
    report = foreseal.verify(theirs)
    assert (report.verdict, any("corpora/tools.jsonl" in gap for gap in report.not_checked)) == (
        "ok",
        True,
    )


def test_the_card_keeps_its_authors_text_as_text(tmp_path):
    from huggingface_hub import DatasetCard
    from markdown_it import MarkdownIt

    text = "<img src=x> **bold** [link](http://x.example) `code` | $x$ &amp; # ~~s~~"
    about = {
        "name": text,
        "version": "2026.10",
        "description": f"1. {text}\n---\n# head",
        "citation": "```\n<b>x</b>",
    }
    card = DatasetCard.load(make_release(tmp_path, some_papers(), dataset=about) / "README.md")
    assert card.data["pretty_name"] == f"{text} 2026.10"
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(card.text)
    runs = [
        [(child.type, child.content) for child in token.children]
        for token in tokens
        if token.children
    ]
    assert [("text", f"{text} 2026.10")] in runs
    assert [("text", f"1. {text} --- # head")] in runs
    assert "```\n<b>x</b>\n" in [token.content for token in tokens if token.type == "fence"]


def test_croissant_is_valid_and_loads_with_the_true_hashes(release):
    import mlcroissant

    questions = list(mlcroissant.Dataset(release / "croissant.json").records("questions"))
    assert [row["questions/id"].decode() for row in questions] == [
        row["id"] for row in read_rows(release / "questions.jsonl")
    ]
    files = [
        each
        for each in json.loads((release / "croissant.json").read_text())["distribution"]
        if "sha256" in each
    ]
    assert len(files) == 11
    assert all(each["sha256"] == sha256(release / each["contentUrl"]) for each in files)


def test_a_list_made_on_windows_is_read_with_its_own_slash(folder):
    lines = (f"{sha256(folder / name)} *.\\{name}\r\n".replace("/", "\\") for name in NAMES)
    (folder / "SHA256SUMS").write_text("".join(lines), encoding="utf-8")
    assert foreseal.verify(folder).verdict == "ok"
    (folder / NAMES[1]).write_text("changed")
    assert faults(foreseal.verify(folder)) == {("mismatch", NAMES[1])}


def test_a_list_that_holds_itself_is_told_so_and_the_rest_is_checked(folder):
    foreseal.seal(folder)
    with (folder / "SHA256SUMS").open("a") as file:
        file.write(f"{'0' * 64}  ./SHA256SUMS\n")
    (folder / "a.txt").write_text("changed")
    report = foreseal.verify(folder)
    assert faults(report) == {("bad-manifest", "SHA256SUMS"), ("mismatch", "a.txt")}
    assert "cannot hold its own hash" in report.findings[0].message


@pytest.mark.parametrize("name", ["SHA256SUMS.txt", "sha256sum.txt", "data.sha256"])
def test_a_list_under_another_name_is_pointed_to(name, folder):
    foreseal.seal(folder)
    (folder / "SHA256SUMS").rename(folder / name)
    assert f"{name!r} is the list" in foreseal.verify(folder).findings[0].message


def test_a_zipped_or_deeper_release_gets_its_mend(pristine, cli, hub, tmp_path):
    shutil.copytree(pristine, tmp_path / "deep/v1")
    archive = shutil.make_archive(tmp_path / "r", "zip", tmp_path / "deep")
    for command, *more in (["verify"], ["score", "s"], ["publish", "a/b", "--tag", "v1"]):  # fmt: skip
        deeper = cli(command, tmp_path / "deep", *more)
        assert "there is one in 'v1', so name that" in " ".join((deeper.out + deeper.err).split())
        assert deeper.code in (1, 2)
        assert "unpack it" in cli(command, archive, *more).err


def test_an_lfs_pointer_is_sealed_only_by_force_and_then_warned_of(folder):
    (folder / "big.csv").write_text(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"
    )
    with pytest.raises(foreseal.InputError, match=r"big\.csv: .*git lfs pull"):
        foreseal.seal(folder)
    assert not (folder / "SHA256SUMS").exists()
    foreseal.seal(folder, force=True)
    assert "big.csv was sealed as a Git LFS pointer" in foreseal.verify(folder).notes[0]


def test_a_space_at_the_end_of_a_line_is_named_as_the_cause(folder):
    foreseal.seal(folder)
    sums = folder / "SHA256SUMS"
    sums.write_bytes(sums.read_bytes().replace(b"a.txt", b"a.txt "))
    assert "ends in a space" in foreseal.verify(folder).findings[0].message
