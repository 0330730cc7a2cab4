"""A stranger checks a page from its link: on a Space, and against a dataset with no revision."""

import shlex
import shutil

import pytest
from helpers.pages import page_of, yes_or_no, yes_release
from helpers.quizzes import INDEXES, colours, make_quiz, write_answers
from helpers.releases import edit_json, faults, replace_in, reseal, tree, write_rows

import foreseal
from foreseal.release import layout
from foreseal.release.write_seal import with_seal
from foreseal.support import limits
from foreseal.support.atomic import write_files
from foreseal.workflows.advance.page_place import put_page

DATASET = "hf://datasets/org/bench"
SPACE = "hf://spaces/org/board"
LINK = "https://huggingface.co/spaces/org/board"
ENTRIES = {"red": [0.6] * 12, "blue": [0.8] * 12}


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """A release, with a page beside it, and the next one."""
    home = tmp_path_factory.mktemp("releases")
    first = yes_release(home, dataset={"repository": "org/bench"})
    page_of(first, home, ENTRIES)
    more = write_rows(home / "more.jsonl", yes_or_no(1, "later"))
    foreseal.resolve(first, home / "second", version="2", questions=[more])
    return first, home / "second"


@pytest.fixture
def page(releases, tmp_path):
    return shutil.copytree(releases[0].parent / "page", tmp_path / "page")


@pytest.fixture
def dataset(hub, releases):
    foreseal.publish(releases[0], "org/bench", tag="v1")
    return hub.repos["org/bench"]


@pytest.fixture
def space(hub, page):
    put_page(page, SPACE)
    return hub.repos["spaces/org/board"]


def add(repo, files):
    return repo.commit(repo.files() | {name: (data, False) for name, data in files.items()})


def said(report):
    return " ".join((*report.notes, *report.not_checked))


@pytest.mark.parametrize("release", [DATASET, f"{DATASET}@v1"])
@pytest.mark.parametrize("where", ["page.zip", LINK])
def test_the_commands_on_the_page_work_as_pasted(
    where, release, dataset, space, page, cli, monkeypatch
):
    monkeypatch.chdir(page)
    done = cli("verify", where, "--release", release)
    assert (done.code, done.out.splitlines()[0]) == (0, "OK: page; maker not identified")
    assert foreseal.verify(page).digest in done.out


@pytest.mark.parametrize(
    "address",
    [SPACE, f"{SPACE}/", f"{SPACE}@main", f"{LINK}/", f"{LINK}?logs=a/b", f"{LINK}/#entry=a/b@c",
     f"{LINK}/tree/main", "https://hf.co/spaces/org/board"],
)  # fmt: skip
def test_a_space_is_named_as_people_copy_it(address, space, releases):
    report = foreseal.verify_page(address, release=releases[0])
    assert report.verdict == "ok"
    assert f"Read from {SPACE}@{space.branches['main']}" in report.notes


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("https://org-board.static.hf.space/index.html", "write the address of a Space as"),
        ("hf://spaces/org", "write the address of a Space as"),
        ("hf://spaces/org/nothing", "there is no Space org/nothing"),
        (f"{SPACE}@nothing", "no such revision"),
    ],
)
def test_a_wrong_address_is_explained(address, cause, space, releases, cli):
    done = cli("verify", address, "--release", releases[0])
    assert (done.code, cause in " ".join(done.err.split())) == (2, True)


@pytest.mark.parametrize("name", ["index.html", "README.md", "entries/red.jsonl"])
def test_what_the_space_serves_is_checked_and_not_its_honest_archive(name, space, releases):
    add(space, {name: space.files()[name][0].replace(b"0", b"1") + b"\n"})
    assert faults(foreseal.verify_page(SPACE, release=releases[0])) == {("mismatch", name)}


def test_a_space_that_serves_another_file_as_its_page_fails(space, page, releases):
    replace_in(page / "README.md", "sdk: static", "sdk: static\napp_file: winner.html")
    reseal(page)
    add(space, tree(page) | {"winner.html": b"red won"})
    assert faults(foreseal.verify_page(SPACE, release=releases[0])) == {("derivation", "README.md")}


@pytest.mark.parametrize(
    "name", ["style.css", "index.htm", "._index.html", ".ipynb_checkpoints/a.html"]
)
def test_another_file_on_the_space_is_named_and_never_ok(name, space, releases, hub):
    add(space, {name: b"red won"})
    report = foreseal.verify_page(SPACE, release=releases[0])
    assert (report.verdict, report.checks[-1].status) == ("incomplete", "ok")
    assert f"{name}: the Space also serves this" in said(report)
    assert foreseal.verify(SPACE, quick=True).verdict == "incomplete"
    assert name not in hub.calls("get")


@pytest.mark.parametrize("name", ["index.html", "page.zip", "data/more.js"])
def test_a_file_of_the_page_that_the_seal_leaves_out_fails(name, space, releases):
    lines = space.files()["SHA256SUMS"][0].splitlines(keepends=True)
    sums = b"".join(line for line in lines if not line.endswith(f"  {name}\n".encode()))
    add(space, {"SHA256SUMS": sums, name: b"red won"})
    assert faults(foreseal.verify_page(SPACE, release=releases[0])) == {("unexpected", name)}


def test_a_space_that_holds_no_page_fails(space, releases, cli):
    space.commit({name: (data, False) for name, data in tree(releases[0]).items()})
    assert cli("verify", SPACE, "--release", releases[0]).code == 1
    assert cli("verify", SPACE).code == 3
    space.commit({"index.html": (b"red won", False)})
    assert faults(foreseal.verify_page(SPACE, release=releases[0])) == {("missing", "SHA256SUMS")}


def test_an_earlier_revision_is_not_said_to_be_what_the_space_shows(space, releases):
    honest = space.branches["main"]
    assert "shows now" not in said(foreseal.verify_page(f"{SPACE}@{honest}", release=releases[0]))
    add(space, {"index.html": b"red won"})
    report = foreseal.verify_page(f"{SPACE}@{honest}", release=releases[0])
    assert (report.verdict, "What the Space shows now" in said(report)) == ("ok", True)


def test_the_entries_come_in_one_download(space, releases, hub):
    hub.log.clear()
    assert foreseal.verify_page(SPACE, release=releases[0])
    fetched = set(hub.calls("get"))
    assert {"page.zip", "index.html"} <= fetched
    assert not any(name.startswith("entries/") for name in fetched)


def test_a_signature_on_the_space_is_checked(hub, page, keys):
    foreseal.sign(page, key=keys / "ed25519")
    put_page(page, SPACE)
    report = foreseal.verify(SPACE, quick=True, signers=keys / "signers")
    assert (report.verdict, report.identified_by) == ("ok", "signature")


def test_the_command_stays_good_after_later_releases(dataset, page, releases):
    before = foreseal.verify_page(page, release=DATASET)
    foreseal.publish(releases[1], "org/bench", tag="v2")
    after = foreseal.verify_page(page, release=DATASET)
    assert (before.verdict, after.verdict) == ("ok", "ok")
    assert f"Found its release as {DATASET}@v1" in after.notes
    assert ["has another release now" in said(each) for each in (before, after)] == [False, True]


def test_main_serves_if_there_is_no_tag_and_half_an_upload_spoils_no_tag(dataset, page):
    tags = dataset.tags.copy()
    dataset.tags.clear()
    assert (
        f"Found its release as {DATASET}@main" in foreseal.verify_page(page, release=DATASET).notes
    )
    dataset.tags.update(tags)
    add(dataset, {layout.ANSWERS: b""})
    assert foreseal.verify_page(page, release=DATASET).verdict == "ok"


def test_many_tags_cost_no_more_api_calls(dataset, page, releases, hub, monkeypatch):
    def api_calls():
        hub.log.clear()
        assert foreseal.verify_page(page, release=DATASET)
        return sum(route not in ("resolve", "get") for route, _ in hub.log)

    few = api_calls()
    foreseal.publish(releases[1], "org/bench", tag="v2")
    dataset.tags |= {f"v{n}": dataset.tags["v2"] for n in range(3, 12)}
    dataset.tags["without-a-seal"] = next(iter(dataset.commits))
    assert api_calls() == few < 10
    monkeypatch.setattr(limits, "TAGS_SEARCHED", 5)
    report = foreseal.verify_page(page, release=DATASET)
    assert (report.verdict, f"{DATASET}@REVISION" in said(report)) == ("incomplete", True)


def test_a_release_that_only_a_pull_request_holds_was_not_published(dataset, tmp_path):
    forged = yes_release(tmp_path, dataset={"description": "Forged"})
    dataset.propose({name: (data, False) for name, data in tree(forged).items()}, "Mine")
    page_of(f"{DATASET}@refs%2Fpr%2F1", tmp_path, ENTRIES)
    [finding] = foreseal.verify_page(tmp_path / "page", release=DATASET).findings
    assert (finding.code, finding.path) == ("digest", "page.json")
    assert "neither main nor any tag of org/bench holds" in finding.message


def test_the_right_seal_over_other_files_fails(dataset, page):
    dataset.tags["v1"] = add(dataset, {layout.ANSWERS: b""})
    report = foreseal.verify_page(page, release=DATASET)
    assert ("mismatch", f"the release/{layout.ANSWERS}") in faults(report)


def test_a_page_on_withheld_answers_is_checked_against_main(hub, tmp_path):
    rows = colours(40)
    release = make_quiz(tmp_path, {"test.jsonl": rows}, withhold=["test"], **INDEXES)
    entry = write_answers(tmp_path / "red.json", [each["answer"] for each in rows])
    foreseal.leaderboard(release, [entry], tmp_path / "page", private=tmp_path / "private")
    foreseal.publish(release, "org/bench", tag="v1")
    options = {"release": DATASET, "entries": [entry]}
    assert foreseal.verify_page(tmp_path / "page/page.zip", **options).verdict == "incomplete"
    foreseal.resolve(release, tmp_path / "revealed", version="2", private=tmp_path / "private")
    foreseal.publish(tmp_path / "revealed", "org/bench", tag="v2")
    assert foreseal.verify_page(tmp_path / "page/page.zip", **options).verdict == "ok"


def test_the_next_command_names_the_release_and_works(dataset, space, page, cli):
    digest = foreseal.verify(page).digest
    done = cli("verify", f"{LINK}?a=1&b=2", "--digest", digest)
    words = shlex.split(done.out.splitlines()[-1])
    assert done.code == 3
    assert words[1:] == ["verify", f"{LINK}?a=1&b=2", "--release", DATASET, "--digest", digest]
    assert cli(*words[1:]).code == 0


@pytest.mark.parametrize(
    ("address", "named"),
    [
        ("hf://datasets/lab/other@v1", "hf://datasets/lab/other@v1"),
        ("hf://datasets/lab/other@main", "hf://datasets/lab/other"),
        ("hf://datasets/lab/other@v1; rm x", DATASET),
    ],
)
def test_the_next_command_takes_only_an_address_from_the_page(address, named, page):
    edit_json(page / "page.json", lambda manifest: manifest.update(address=address))
    reseal(page)
    assert foreseal.verify(page).next_command == f"foreseal verify {page} --release {named}"


@pytest.mark.parametrize("address", [SPACE, f"{LINK}/#view"])
def test_a_space_is_downloaded_without_its_other_files(
    address, dataset, space, page, cli, tmp_path
):
    add(space, {"logo.svg": b"<svg/>"})
    done = cli("download", address, "-o", tmp_path / "copy")
    assert (done.code, "logo.svg" in done.out) == (3, True)
    assert tree(tmp_path / "copy") == tree(page)
    assert cli(*shlex.split(done.out.splitlines()[-1])[1:]).code == 0


def test_a_download_takes_one_revision_and_a_dataset_needs_it(dataset, space, page, cli, tmp_path):
    first = space.branches["main"]
    add(space, {"index.html": b"red won"})
    assert cli("download", SPACE, "-o", tmp_path / "now").code == 1
    assert foreseal.download(f"{SPACE}@{first}", tmp_path / "a").commit == first
    assert foreseal.download(LINK, tmp_path / "b", revision=first).commit == first
    with pytest.raises(foreseal.InputError, match="give only one"):
        foreseal.download(f"{SPACE}@{first}", tmp_path / "c", revision="main")
    done = cli("download", "org/bench", "-o", tmp_path / "d")
    assert (done.code, "needs --revision" in done.err) == (2, True)


def test_an_update_replaces_the_archive_and_the_scripts(hub, page, tmp_path):
    files = {name: data for name, data in tree(page).items() if name != "SHA256SUMS"}
    for name in ("old", "new"):
        own = {"page.zip": name.encode(), f"data/{name}.js": b"1", "data/both.js": name.encode()}
        write_files(tmp_path / name, with_seal(files | own))
        put_page(tmp_path / name, SPACE)
        put_page(tmp_path / name, str(tmp_path / "site"))
    held = {name: data for name, (data, _) in hub.repos["spaces/org/board"].files().items()}
    del held[".gitattributes"]
    assert held == tree(tmp_path / "site") == tree(tmp_path / "new")
