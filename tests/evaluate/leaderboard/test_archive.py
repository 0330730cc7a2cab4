"""A page's `page.zip`, in its folder and by itself, against a maker who renews every checksum."""

import io
import shutil
import stat
import struct
import subprocess
import warnings
import zipfile
import zlib

import pytest
from helpers.pages import Season, page_of, yes_release
from helpers.releases import ROOT, faults, renew_sums, replace_in, reseal, tree

import foreseal
from foreseal.evaluate.leaderboard import check
from foreseal.evaluate.leaderboard.archive import with_archive
from foreseal.release.folder import LocalFolder
from foreseal.release.secrets import secrets_in
from foreseal.support import limits
from foreseal.support.strict_zip import UnsoundZip, zip_members

ENTRIES = {"red": [0.6] * 12, "blue": [0.8] * 12}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    release = yes_release(tmp_path_factory.mktemp("archive"))
    page_of(release, release.parent, ENTRIES)
    return release


@pytest.fixture
def page(release, tmp_path):
    return shutil.copytree(release.parent / "page", tmp_path / "page")


@pytest.fixture(scope="module")
def season(tsa, tmp_path_factory):
    season = Season(tmp_path_factory.mktemp("season"), tsa, {"red": (0.9, 0.4)})
    season.page(season.folder / "page")
    return season


def files_in(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(*members, level=6):
    packed = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(packed, "w") as archive:
        for name, data in members:
            archive.writestr(name, data, zipfile.ZIP_DEFLATED, level)
    return packed.getvalue()


def test_the_archive_unpacks_to_a_page_that_verifies(release, page, tmp_path):
    shutil.unpack_archive(page / "page.zip", unpacked := tmp_path / "unpacked")
    outer, inner = tree(page), tree(unpacked)
    assert b"  page.zip\n" in outer.pop("SHA256SUMS")
    assert b"page.zip" not in inner.pop("SHA256SUMS")
    assert outer.pop("page.zip")
    assert inner == outer
    assert foreseal.verify_page(unpacked, release=release).verdict == "ok"


def test_the_same_inputs_give_the_same_archive(release, page, tmp_path):
    page_of(release, tmp_path / "again", dict(reversed(ENTRIES.items())))
    assert (tmp_path / "again/page/page.zip").read_bytes() == (page / "page.zip").read_bytes()
    with zipfile.ZipFile(page / "page.zip") as archive:
        assert {each.date_time for each in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_parquet_is_stored_as_it_is():
    packed = with_archive({"entries/a.parquet": b"a" * 999, "b.csv": b"b" * 999})["page.zip"]
    assert (b"a" * 999 in packed, b"b" * 999 in packed) == (True, False)


def test_a_page_too_large_for_an_archive_is_written_without_one(release, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_BYTES", 1000)
    with pytest.warns(foreseal.InputWarning, match="has no page.zip"):
        page_of(release, tmp_path, ENTRIES)
    assert not (tmp_path / "page/page.zip").exists()
    assert foreseal.verify_page(tmp_path / "page", release=release).verdict == "ok"


def test_the_command_on_the_page_works_as_pasted(release, page, cli, monkeypatch, tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    shutil.copy(page / "page.zip", downloads)
    shutil.copytree(release, downloads / "release")
    monkeypatch.chdir(downloads)
    done = cli("verify", "page.zip", "--release", "release")
    assert (done.code, done.out.splitlines()[0]) == (0, "OK: page; maker not identified")
    assert "Whether a website shows this very page" in done.out
    assert sorted(each.name for each in downloads.iterdir()) == ["page.zip", "release"]


def test_the_archive_has_the_digest_of_its_folder(release, page, tmp_path):
    outer = foreseal.verify_page(page, release=release).digest
    shutil.unpack_archive(page / "page.zip", unpacked := tmp_path / "unpacked")
    inner = foreseal.verify_page(unpacked, release=release).digest
    assert foreseal.verify_page(page / "page.zip", release=release).digest == outer != inner
    for digest in (outer, inner):
        report = foreseal.verify_page(page / "page.zip", release=release, digest=digest)
        assert (report.verdict, report.identified_by) == ("ok", "digest")
    other = foreseal.verify_page(page / "page.zip", release=release, digest="0" * 64)
    assert faults(other) == {("digest", "SHA256SUMS")}
    [finding] = foreseal.verify_page(unpacked, release=release, digest=outer).findings
    assert "name the zip itself" in finding.message


def test_a_signature_is_of_the_folder_and_the_reader_of_the_zip_is_told(release, page, keys):
    foreseal.sign(page, key=keys / "ed25519")
    options = {"quick": True, "signers": keys / "signers"}
    assert foreseal.verify(page, **options).identified_by == "signature"
    assert foreseal.verify(page / "page.zip", **options).verdict == "failed"
    report = foreseal.verify_page(page / "page.zip", release=release)
    assert (report.verdict, report.identified_by) == ("ok", None)
    assert any("lie beside page.zip" in each for each in report.not_checked)


def test_other_compressed_bytes_of_the_same_files_pass(release, page):
    repacked = zipped(*files_in(page / "page.zip").items(), level=9)
    assert repacked != (page / "page.zip").read_bytes()
    (page / "page.zip").write_bytes(repacked)
    renew_sums(page)
    assert foreseal.verify_page(page, release=release).verdict == "ok"


def without(files, name):
    return [each for each in files.items() if each[0] != name]


def as_a_link(files):
    link = zipfile.ZipInfo("results.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped(*without(files, "results.md"), (link, files["results.md"]))


def with_a_second_name(files):
    """Info-ZIP's field for Unicode names, which some programs follow."""
    entry = zipfile.ZipInfo("results.md")
    entry.extra = struct.pack("<HHBI", 0x7075, 15, 1, zlib.crc32(b"results.md")) + b"index.html"
    return zipped(*without(files, "results.md"), (entry, files["results.md"]))


def with_an_unlisted_member(files):
    """Only a program that reads from the start finds it."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in (*files.items(), ("winner.html", b"red")):
            archive.writestr(name, data)
        archive.filelist.pop()
    return packed.getvalue()


FORGERIES = {
    "edited": lambda f: zipped(*(f | {"index.html": f["index.html"].replace(b"blue", b"reds")}).items()),
    "longer": lambda f: zipped(*(f | {"index.html": f["index.html"] + b"red won"}).items()),
    "another seal": lambda f: zipped(*(f | {"SHA256SUMS": f["SHA256SUMS"][65:]}).items()),
    "extra": lambda f: zipped(*f.items(), ("winner.html", b"red")),
    "missing": lambda f: zipped(*without(f, "entries/red.jsonl")),
    "twice, the false one first": lambda f: zipped(("index.html", b"red won"), *f.items()),
    "twice, the false one last": lambda f: zipped(*f.items(), ("index.html", b"red won")),
    "twice, in capitals": lambda f: zipped(*f.items(), ("INDEX.HTML", b"red won")),
    "twice, with a dot": lambda f: zipped(*f.items(), ("./index.html", b"red won")),
    "a file as a folder": lambda f: zipped(*f.items(), ("index.html/x", b"")),
    "leading out": lambda f: zipped(*f.items(), ("../index.html", b"red won")),
    "leading out on Windows": lambda f: zipped(*f.items(), ("..\\index.html", b"red won")),
    "for git": lambda f: zipped(*f.items(), (".git/config", b"")),
    "a link": as_a_link,
    "a second name": with_a_second_name,
    "another name before its bytes": lambda f: zipped(*sorted(f.items())).replace(b"results.md", b"index.html", 1),
    "an unlisted member": with_an_unlisted_member,
    "another zip before it": lambda f: zipped(("index.html", b"red won")) + zipped(*f.items()),
    "bytes after it": lambda f: zipped(*f.items()) + b"red won",
    "cut short": lambda f: zipped(*f.items())[:-30],
    "no zip": lambda f: b"red won",
    "empty": lambda f: zipped(),
}  # fmt: skip


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_archive_fails_in_its_folder_and_by_itself(name, release, page, tmp_path):
    (page / "page.zip").write_bytes(FORGERIES[name](files_in(page / "page.zip")))
    renew_sums(page)
    assert faults(foreseal.verify_page(page, release=release)) == {("mismatch", "page.zip")}
    assert foreseal.verify_page(page / "page.zip", release=release).verdict == "failed"
    assert foreseal.verify(page / "page.zip", quick=True).verdict == "failed"


@pytest.mark.parametrize("name", ["._index.html", "attestations/a.pem", "CNAME", "entries/"])
def test_what_a_folder_may_have_beside_the_page_fails_in_its_archive(name, release, page):
    (page / "page.zip").write_bytes(zipped(*files_in(page / "page.zip").items(), (name, b"")))
    renew_sums(page)
    assert faults(foreseal.verify_page(page, release=release)) == {("mismatch", "page.zip")}


def test_an_honest_archive_excuses_no_edit_beside_it_in_any_version(release, page, monkeypatch):
    monkeypatch.setattr(check, "_WRITERS", ())
    replace_in(page / "index.html", "blue", "reds")
    renew_sums(page)
    assert faults(foreseal.verify_page(page, release=release)) == {("mismatch", "page.zip")}


def test_an_archive_that_agrees_with_its_own_seal_is_still_made_again(release, page):
    replace_in(page / "index.html", "blue", "reds")
    reseal(page)
    report = foreseal.verify_page(page / "page.zip", release=release)
    assert faults(report) == {("derivation", "index.html")}


def test_no_damage_to_one_byte_changes_what_is_read_or_raises_anything_else():
    files = {"a.txt": b"alpha" * 9, "b/c.parquet": b"gamma"}
    packed = with_archive(files)["page.zip"]
    sound = {name: each.content() for name, each in zip_members(packed).items()}
    refused = 0
    for place in range(len(packed)):
        for mask in (0x01, 0x08, 0xFF):
            damaged = bytearray(packed)
            damaged[place] ^= mask
            try:
                read = {name: each.content() for name, each in zip_members(bytes(damaged)).items()}
            except UnsoundZip:
                refused += 1
            else:
                assert read == sound
    assert refused > 2 * len(packed)


def test_an_archive_of_more_files_than_a_plain_zip_counts_is_read():
    packed = with_archive({f"{n}.parquet": b"" for n in range(0xFFFF)})["page.zip"]
    assert len(zip_members(packed)) == 0x10000


def test_a_zip_that_unpacks_past_the_limit_is_refused(release, page, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", limits.MIB)
    (page / "page.zip").write_bytes(zipped(("page.json", bytes(8 * limits.MIB))))
    with pytest.raises(foreseal.InputError, match="more than the limit of 1 MiB"):
        foreseal.verify_page(page / "page.zip", release=release)


def test_a_page_that_someone_zipped_verifies_with_its_own_digest(release, page, tmp_path):
    digest = foreseal.verify(page).digest
    archives = [shutil.make_archive(tmp_path / "mine", "zip", tmp_path, "page")]
    if shutil.which("zip"):  # -fd puts each file's sizes after it, as macOS does
        subprocess.run(["zip", "-qr", "-fd", "-n", ":", "sent", "page"], cwd=tmp_path, check=True)
        archives.append(tmp_path / "sent.zip")
    for archive in archives:
        report = foreseal.verify_page(archive, release=release)
        assert (report.verdict, report.digest) == ("ok", digest)


def test_a_zip_that_was_written_to_a_pipe_is_read():
    class Pipe(io.BytesIO):
        def tell(self):
            raise OSError

    with zipfile.ZipFile(pipe := Pipe(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", b"alpha")
    assert b"PK\7\x08" in pipe.getvalue()
    assert zip_members(pipe.getvalue())["a"].content() == b"alpha"


def test_an_older_page_can_be_zipped_too(tmp_path):
    frozen = ROOT / "tests/frozen/slice-page-format-3"
    archive = shutil.make_archive(tmp_path / "old", "zip", frozen)
    report = foreseal.verify(archive, quick=True, digest=foreseal.verify(frozen).digest)
    assert (report.verdict, report.kind) == ("ok", "page")


def test_a_page_of_receipts_is_no_receipt_and_no_receipt_passes_for_a_page(season, cli, tmp_path):
    flags = ("--release", season.release, "--trust", season.tsa.root, "--json")
    renamed = shutil.copy(season.folder / "page/page.zip", tmp_path / "standings.zip")
    receipt = shutil.make_archive(tmp_path / "red", "zip", season.all_but()[0])
    expected = {renamed: (0, "page"), receipt: (0, "receipt")}
    expected |= {
        shutil.copy(receipt, tmp_path / n): (1, "page") for n in ("page.zip", "page (1).zip")
    }
    for path, (code, kind) in expected.items():
        done = cli("verify", path, *flags)
        assert (done.code, done.json["kind"]) == (code, kind)


def test_a_page_of_receipts_holds_no_secret_in_its_archive(season):
    folder = LocalFolder(season.folder / "page")
    assert any(
        name.endswith("private/forecast.jsonl") for name in files_in(folder.locate("page.zip"))
    )
    assert secrets_in(folder, folder.names) == []


def test_without_a_release_only_checksums_are_checked_and_the_next_command_is_named(
    page, cli, monkeypatch
):
    monkeypatch.chdir(page)
    done = cli("verify", "page.zip")
    assert (done.code, done.out.splitlines()[0]) == (3, "INCOMPLETE: page; maker not identified")
    assert "only the checksums of this leaderboard were checked" in " ".join(done.out.split())
    assert done.out.splitlines()[-1] == "  foreseal verify page.zip --release RELEASE"


def test_an_archive_that_is_not_there_is_explained(release, cli, tmp_path):
    done = cli("verify", tmp_path / "page.zip", "--release", release)
    assert (done.code, "if your browser has unpacked it" in " ".join(done.err.split())) == (2, True)
