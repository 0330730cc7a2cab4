"""The real Hub client against the stand-in of hub.py."""

import json
import os
import shutil
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from helpers.hub import ATTRIBUTES, TOKEN, Cut, Refusal, rate_limit
from helpers.releases import (
    faults,
    make_release,
    needs_data,
    paper,
    read_rows,
    renew,
    replace_in,
    some_papers,
    tree,
)

import foreseal
from foreseal.support.atomic import STAGING_SUFFIX

REPO, FRUIT = "lab/bench", "corpora/fruit.jsonl"


@pytest.fixture(autouse=True)
def small_files_count_as_large(monkeypatch, request):
    if "real" not in request.node.name:
        monkeypatch.setattr("foreseal.workflows.publish.LARGE", 8000)


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    """A later version, which drops a field and has values that tempt a loader to guess."""
    papers = [
        *some_papers(),
        paper(
            "2401.10000",
            "2024-01-01",
            "fruit fig \u2028 é",
            text_date="2024-09-01",
            categories=["cs.CL"],
        ),
    ]
    about = {"version": "2026.10", "description": 'no: "yes" \u2028 --- 😀', "citation": "@misc{x}"}
    return make_release(
        tmp_path_factory.mktemp("second"),
        papers,
        fields={"fruit": ["apple", "fig"], "no": ["a", "b"]},
        dataset=about,
    )


@pytest.fixture
def published(hub, pristine):
    return foreseal.publish(pristine, REPO, tag="v1")


def contents(hub, revision):
    return {
        path: data
        for path, (data, _) in hub.repos[REPO].files(revision).items()
        if path != ".gitattributes"
    }


def failing(times, error):
    calls = count()

    def fault(*reply):
        if next(calls) < times:
            raise error
        return reply[0] if reply else None

    return fault


def loads_as_the_files_hold(release, revision, only=None):
    import datasets

    tables = {"questions": "questions.jsonl", "answers": "references/answers.jsonl"}
    for config, folder in (("corpus", "corpora"), ("memberships", "memberships")):
        tables |= {
            f"{config}-{p.stem}": f"{folder}/{p.name}"
            for p in release.glob(f"{folder}/*")
            if p.stat().st_size
        }
    assert sorted(datasets.get_dataset_config_names(REPO, revision=revision)) == sorted(tables)
    for name in only or tables:
        rows = datasets.load_dataset(
            REPO, None if name == "questions" else name, split="train", revision=revision
        ).to_list()
        assert json.loads(json.dumps(rows, default=str)) == read_rows(release / tables[name]), name


def test_two_versions_make_the_trip(hub, pristine, second, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [
        cli("publish", release, REPO, "--tag", tag).out.split("\n")[-2]
        for release, tag in ((pristine, "v1"), (second, "v2"))
    ]
    assert all(" --expect release " in command for command in commands)
    for release, tag, command in zip((pristine, second), ("v1", "v2"), commands, strict=True):
        assert contents(hub, tag) == tree(release)
        assert cli(*command.split()[1:]).code == 0
        assert tree(Path("bench").rename(tag)) == tree(release)
        assert foreseal.verify(f"hf://datasets/{REPO}@{tag}").verdict == "ok"
        loads_as_the_files_hold(release, tag)
    assert sorted(os.listdir()) == ["v1", "v2"]
    attributes = hub.repos[REPO].files()[".gitattributes"][0]
    assert attributes.startswith(ATTRIBUTES)
    assert attributes.count(b"\n* -text\n") == 1


@needs_data
@pytest.mark.xdist_group("cs-cl")
@pytest.mark.slow
def test_the_real_release_makes_the_trip(hub, cs_cl, tmp_path):
    report = foreseal.publish(cs_cl, REPO, tag="v2026.07")
    assert hub.largest_commit < 3_000_000  # of some 140 MB
    assert (
        foreseal.download(
            REPO, tmp_path / "got", revision="v2026.07", digest=report.digest
        ).verify.verdict
        == "ok"
    )
    loads_as_the_files_hold(
        cs_cl, "v2026.07", only=["questions", "answers", "corpus-agents", "memberships-agents"]
    )


@pytest.mark.slow
def test_a_release_of_800_files_makes_the_trip(hub, tmp_path):
    fields = {f"f{n}": ["a", "b"] for n in range(264)}
    release = make_release(
        tmp_path, [paper(name, "2024-01-01", f"{name} a") for name in fields], fields=fields
    )
    assert len(foreseal.publish(release, REPO, tag="v1").added) > 800
    assert (max(hub.commit_sizes), len(hub.commit_sizes) <= 10) == (100, True)
    assert foreseal.download(REPO, tmp_path / "got", revision="v1").verify.verdict == "ok"
    loads_as_the_files_hold(release, "v1", only=["corpus-f263"])


def test_any_sealed_folder_makes_the_trip(hub, tmp_path):
    (tmp_path / "data/de ep").mkdir(parents=True)
    for name, size in (
        ("de ep/cafe\u0301 [1].csv", 9000),
        ("model.bin", 3),
        ("empty", 0),
        ("50% #1?.txt", 1),
    ):
        (tmp_path / "data" / name).write_bytes(b"x" * size)
    foreseal.seal(tmp_path / "data")
    assert "--expect" not in foreseal.publish(tmp_path / "data", REPO, tag="v1").command
    report = foreseal.download(REPO, tmp_path / "got", revision="v1").verify
    assert (report.verdict, report.kind) == ("ok", "folder")
    assert tree(tmp_path / "got") == tree(tmp_path / "data")


def test_a_dry_run_lists_the_changes_and_makes_none(hub, pristine, second, cli):
    assert foreseal.publish(pristine, REPO, tag="v1", dry_run=True).added == tuple(
        sorted(tree(pristine))
    )
    assert hub.repos == {}
    foreseal.publish(pristine, REPO, tag="v1")
    out = cli("publish", second, REPO, "--tag", "v2", "--dry-run").out
    assert all(
        line in out
        for line in ("add    corpora/no.jsonl", "change " + FRUIT, "delete corpora/tools.jsonl")
    )
    assert (len(hub.calls("commit")), list(hub.repos[REPO].tags)) == (2, ["v1"])


def test_publishing_again_changes_nothing(hub, published, pristine):
    assert foreseal.publish(pristine, REPO, tag="v1").commit == published.commit
    assert foreseal.publish(pristine, REPO, tag="alias").commit == published.commit
    assert len(hub.calls("commit")) == 2  # the rules for large files, and the release


def test_a_release_that_does_not_verify_is_not_published(hub, release):
    replace_in(release / "references/answers.jsonl", "gain", "loss")
    renew(release)
    with pytest.raises(foreseal.CheckError):
        foreseal.publish(release, REPO, tag="v1")
    assert hub.log == []


def test_a_private_repository_needs_the_login_and_no_token_is_printed(
    hub, pristine, cli, tmp_path, monkeypatch
):
    results = [
        cli("publish", pristine, REPO, "--tag", "v1", "--private"),
        cli("download", REPO, "--revision", "v1", "-o", tmp_path / "a"),
    ]
    monkeypatch.setenv("HF_TOKEN", "hf_wrongSecretToken")
    results += [
        cli("download", REPO, "--revision", "v1", "-o", tmp_path / "b"),
        cli("publish", pristine, "lab/other", "--tag", "v1"),
    ]
    assert [result.code for result in results] == [0, 0, 2, 3]
    assert all("hf auth login" in result.err for result in results[2:])
    assert not any(TOKEN[-11:] in result.out + result.err for result in results)


def test_private_is_refused_for_a_repository_that_is_public(hub, published, second):
    with pytest.raises(foreseal.InputError, match="is public"):
        foreseal.publish(second, REPO, tag="v2", private=True, dry_run=True)


FAULTS = {"cut": Cut(), "429": Refusal(429), "500": Refusal(500)}


@pytest.mark.parametrize("route", ["create", "preupload", "objects", "commit", "tree", "tag"])
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.slow
def test_a_passing_fault_ends_in_a_correct_release(route, fault, hub, pristine):
    hub.before[route] = failing(2, FAULTS[fault])
    foreseal.publish(pristine, REPO, tag="v1")
    assert contents(hub, "v1") == tree(pristine)


@pytest.mark.parametrize("route", ["objects", "commit", "tag"])
@pytest.mark.parametrize("fault", [*FAULTS, "401"])
@pytest.mark.slow
def test_a_lasting_fault_leaves_no_tag_and_a_rerun_finishes(route, fault, hub, pristine, cli):
    hub.before[route] = failing(10**6, FAULTS.get(fault, Refusal(401)))
    result = cli("publish", pristine, REPO, "--tag", "v1")
    assert (result.code in (2, 3), hub.repos[REPO].tags) == (True, {})
    assert "secret" not in result.err.lower()
    hub.before.clear()
    foreseal.publish(pristine, REPO, tag="v1")
    assert (contents(hub, "v1"), len(hub.repos[REPO].commits)) == (tree(pristine), 3)


def test_a_commit_that_lands_but_times_out_is_found_and_tagged(hub, pristine, monkeypatch):
    monkeypatch.setattr("foreseal.release.hub.repository.TIMEOUT", 1.0)
    answered = threading.Event()
    hub.after["commit"] = lambda reply, _: answered.wait(60) and reply
    foreseal.publish(pristine, REPO, tag="v1")
    answered.set()
    assert (contents(hub, "v1"), len(hub.repos[REPO].commits)) == (tree(pristine), 3)
    assert len(hub.calls("commit")) == 4


def test_a_rival_commit_stops_the_release(hub, published, second):
    repo = hub.repos[REPO]
    hub.before["commit"] = lambda: repo.commit(repo.files() | {"rival.txt": (b"mine", False)})
    with pytest.raises(foreseal.IncompleteError, match="someone else committed"):
        foreseal.publish(second, REPO, tag="v2")
    assert (list(repo.tags), "rival.txt" in repo.files()) == (["v1"], True)


def test_a_rival_tag_is_noticed(hub, published, second):
    hub.before["tag"] = lambda: hub.repos[REPO].tags.update(v2=published.commit)
    with pytest.raises(foreseal.CheckError, match="not on our commit"):
        foreseal.publish(second, REPO, tag="v2")


def test_a_file_dropped_by_gitignore_leaves_no_tag(hub, published, second):
    repo, hub.gitignore_wins = hub.repos[REPO], True
    repo.commit(repo.files() | {".gitignore": (b"scopes.json\n", False)})
    with pytest.raises(foreseal.CheckError, match=r"scopes\.json differs"):
        foreseal.publish(second, REPO, tag="v2", replace=True)
    assert list(repo.tags) == ["v1"]
    foreseal.publish(second, REPO, tag="v2")
    assert contents(hub, "v2") == tree(second)


def test_an_existing_tag_with_other_content_is_never_moved(hub, published, second):
    with pytest.raises(foreseal.InputError, match="never moved"):
        foreseal.publish(second, REPO, tag="v1")
    assert hub.repos[REPO].tags["v1"] == hub.repos[REPO].branches["main"] == published.commit


def test_a_branch_that_shares_a_tags_name_is_ambiguous(hub, published, second, tmp_path):
    hub.repos[REPO].branches["v1"] = foreseal.publish(second, REPO, tag="v2").commit
    with pytest.raises(foreseal.InputError, match="both a branch and a tag"):
        foreseal.download(REPO, tmp_path / "got", revision="v1")


def corrupting(victim, times):
    calls = count()

    def fault(reply, path):
        status, data, headers = reply
        return (
            (status, data[:-2] + b"?\n", headers)
            if path == victim and next(calls) < times
            else reply
        )

    return fault


@pytest.mark.parametrize("victim", [FRUIT, "scopes.json", "SHA256SUMS"])
def test_corruption_of_the_same_size_is_fetched_again_or_fails(
    victim, hub, published, pristine, tmp_path
):
    hub.after["get"] = corrupting(victim, 10**6)
    with pytest.raises(foreseal.CheckError, match=victim):
        foreseal.download(REPO, tmp_path / "got", revision="v1")
    assert not (tmp_path / "got").exists()
    hub.after["get"] = corrupting(victim, 1)
    foreseal.download(REPO, tmp_path / "got", revision="v1")
    assert tree(tmp_path / "got") == tree(pristine)


def test_a_moved_tag_fails_under_digest_before_any_data_is_fetched(
    hub, published, second, cli, tmp_path
):
    hub.repos[REPO].tags["v1"] = foreseal.publish(second, REPO, tag="v2").commit
    hub.log.clear()
    result = cli(
        "download", REPO, "--revision", "v1", "--digest", published.digest, "-o", tmp_path / "got"
    )
    assert (result.code, hub.calls("get"), os.listdir(tmp_path)) == (1, ["SHA256SUMS"], [])


def test_an_unknown_revision_fails_whether_the_server_is_up_or_down(hub, published, cli, tmp_path):
    foreseal.download(REPO, tmp_path / "got", revision="v1")
    assert cli("download", REPO, "--revision", "v9", "-o", tmp_path / "got").code == 2
    hub.before["revision"] = failing(10**6, Cut())
    assert cli("download", REPO, "--revision", "v9", "-o", tmp_path / "got").code == 3


def test_a_download_resumes_without_the_leftovers_of_an_older_revision(
    hub, published, second, tmp_path
):
    foreseal.publish(second, REPO, tag="v2")

    def down_at_the_last_file(reply, path):
        if path == "scopes.json":
            raise Refusal(403)
        return reply

    hub.after["get"] = down_at_the_last_file
    for revision in ("v1", "v2"):
        with pytest.raises(foreseal.IncompleteError):
            foreseal.download(REPO, tmp_path / "got", revision=revision)
    assert not (tmp_path / "got").exists()
    hub.after.clear()
    hub.log.clear()
    foreseal.download(REPO, tmp_path / "got", revision="v2")
    assert (hub.calls("get"), tree(tmp_path / "got"), os.listdir(tmp_path)) == (
        ["scopes.json"],
        tree(second),
        ["got"],
    )

    assert foreseal.download(REPO, tmp_path / "got", revision="v2").verify.verdict == "ok"
    with pytest.raises(foreseal.InputError, match="never overwritten"):
        foreseal.download(REPO, tmp_path / "got", revision="v1")
    assert tree(tmp_path / "got") == tree(second)


def test_a_download_without_corpora_is_enough_to_score(hub, published, pristine, cli, tmp_path):
    result = cli(
        "download", REPO, "--revision", "v1", "-o", tmp_path / "got", "--no-corpora", "--json"
    )
    assert (result.code, result.json["verify"]["verdict"]) == (0, "incomplete")
    assert FRUIT not in hub.calls("get")
    assert foreseal.run(tmp_path / "got", "ewma", tmp_path / "s").later_text
    with pytest.raises(foreseal.IncompleteError, match=r"lacks its corpora.*--digest"):
        foreseal.score(tmp_path / "got", tmp_path / "s")
    pinned = {"digest": published.digest}
    assert foreseal.score(tmp_path / "got", tmp_path / "s", **pinned) == foreseal.score(
        pristine, tmp_path / "s", **pinned
    )


@pytest.mark.parametrize(
    "name",
    [
        "../outside",
        "attestations/../../outside.sig",
        "ABSOLUTE",
        ".git/config",
        "a\\..\\..\\outside",
    ],
)
def test_a_download_never_writes_outside_its_folder(name, hub, published, tmp_path):
    repo, name = hub.repos[REPO], name.replace("ABSOLUTE", str(tmp_path / "outside"))
    sums = repo.files()["SHA256SUMS"][0] + f"{'0' * 64}  {name}\n".encode()
    repo.commit(repo.files() | {name: (b"x", False), "SHA256SUMS": (sums, False)})
    with pytest.raises(foreseal.CheckError, match="SHA256SUMS"):
        foreseal.download(REPO, tmp_path / "deep/got", revision="main")
    assert tree(tmp_path) == {}


def test_a_link_left_in_the_staging_folder_is_not_written_through(hub, published, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / ".got.download.partial/files").mkdir(parents=True)
    (tmp_path / ".got.download.partial/files/corpora").symlink_to(tmp_path / "outside")
    assert foreseal.download(REPO, tmp_path / "got", revision="v1").verify
    assert os.listdir(tmp_path / "outside") == []


def test_quick_on_the_hub_takes_the_servers_word_for_large_files_and_says_so(hub, published):
    address, repo = f"hf://datasets/{REPO}@main", hub.repos[REPO]
    report = foreseal.verify(address, quick=True)
    assert (report.verdict, FRUIT in hub.calls("get")) == ("ok", False)
    assert any("server's claim" in gap for gap in report.not_checked)
    files = repo.files() | {
        FRUIT: (b"x", True),
        "scopes.json": (b"{}", False),
        "extra": (b"", False),
    }
    del files["LICENSE"]
    repo.commit(files)
    expected = {
        ("mismatch", FRUIT),
        ("mismatch", "scopes.json"),
        ("unexpected", "extra"),
        ("missing", "LICENSE"),
    }
    assert (
        faults(foreseal.verify(address, quick=True)) == faults(foreseal.verify(address)) == expected
    )


def test_a_hub_address_serves_wherever_a_release_is_read(hub, published, pristine, cli, tmp_path):
    address = f"hf://datasets/{REPO}@v1"
    assert cli("run", address, "--forecaster", "uniform", "-o", tmp_path / "s").code == 0
    scores = [
        foreseal.score(each, tmp_path / "s", digest=published.digest)
        for each in (address, pristine)
    ]
    assert scores[0] == scores[1]
    assert FRUIT not in hub.calls("get")
    options = {"field": "fruit", "cutoff": "2024-01-01"}
    assert foreseal.search(address, "fig", **options) == foreseal.search(pristine, "fig", **options)
    assert not foreseal.diff(address, pristine).files
    assert cli("verify", f"hf://datasets/{REPO}").code == 2


def test_a_round_runs_from_hub_addresses(hub, open_release, tsa, tmp_path):
    foreseal.publish(open_release, REPO, tag="open")
    address, trust = f"hf://datasets/{REPO}@open", [tsa.root]
    foreseal.freeze(
        address, open_release.parent / "forecast.jsonl", tmp_path / "receipt", team="red", **tsa.use
    )
    foreseal.close(address, [tmp_path / "receipt"], tmp_path / "roster", **tsa.use)
    sources = [open_release.parent / "inputs/papers.jsonl"]
    foreseal.resolve(
        address,
        tmp_path / "next",
        sources=sources,
        until="2099-07-01",
        version="2",
        rosters=[tmp_path / "roster"],
        trust=trust,
    )
    foreseal.stamp(tmp_path / "next", **tsa.use)
    foreseal.publish(tmp_path / "next", REPO, tag="resolved", trust=trust)
    assert (
        foreseal.score(f"hf://datasets/{REPO}@resolved", tmp_path / "receipt", trust=trust).timing
        == "prospective"
    )
    assert (
        "Existed by"
        in foreseal.download(REPO, tmp_path / "got", revision="resolved", trust=trust).verify.notes[
            0
        ]
    )


def test_folders_that_the_client_downloaded_verify(hub, published, tmp_path):
    from huggingface_hub import snapshot_download

    snapshot = Path(snapshot_download(REPO, repo_type="dataset", revision="v1"))
    local = Path(snapshot_download(REPO, repo_type="dataset", revision="v1", local_dir=tmp_path))
    assert (snapshot / FRUIT).is_symlink()
    assert (local / ".cache/huggingface").is_dir()
    assert foreseal.verify(snapshot).verdict == foreseal.verify(local).verdict == "ok"
    shutil.copyfile(local / "LICENSE", snapshot / FRUIT)
    assert foreseal.verify(f"hf://datasets/{REPO}@v1").verdict == "ok"  # a damaged cache is mended


def test_diff_on_the_hub_looks_at_the_files_and_not_only_at_their_manifest(
    hub, published, pristine
):
    repo, address = hub.repos[REPO], f"hf://datasets/{REPO}@main"
    repo.commit(repo.files() | {"extra": (b"x", False)})
    assert foreseal.diff(pristine, address).files.added == ("extra",)
    repo.commit(repo.files() | {FRUIT: (b"", True)})
    with pytest.raises(foreseal.CheckError, match=FRUIT):
        foreseal.diff(pristine, address)


def test_a_gutted_folder_does_not_pass_for_a_download_without_corpora(
    hub, published, cli, tmp_path
):
    command = ["download", REPO, "--revision", "v1", "-o", tmp_path / "got"]
    assert [cli(*command, *flags).code for flags in (["--no-corpora"], ["--no-corpora"], [])] == [
        0,
        0,
        2,
    ]
    (tmp_path / "got/references/answers.jsonl").unlink()
    assert cli(*command, "--no-corpora").code == 2


@pytest.mark.parametrize("reply", [{"ok": 1}, b"<html>Sign in</html>"])
def test_a_server_that_is_not_the_hub_is_named_as_such(reply, hub, published, tmp_path):
    hub.after["revision"] = lambda *_: (200, reply, {})
    with pytest.raises(foreseal.IncompleteError, match="not one of the Hub's"):
        foreseal.download(REPO, tmp_path / "got", revision="v1")


@pytest.mark.parametrize(
    ("name", "content"), [("sub/.git/config", b"x"), ("README.md", b"caf\xe9")]
)
def test_what_the_hub_cannot_take_is_refused_before_any_request(name, content, hub, tmp_path):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(content)
    foreseal.seal(tmp_path)
    with pytest.raises(foreseal.InputError, match=name):
        foreseal.publish(tmp_path, REPO, tag="v1")
    assert hub.log == []


def test_a_second_download_leaves_the_running_one_its_folder(hub, published, tmp_path):
    (workshop := tmp_path / f".got.download{STAGING_SUFFIX}").mkdir()
    with FileLock(workshop / "lock"):
        with pytest.raises(foreseal.IncompleteError, match="another download"):
            foreseal.download(REPO, tmp_path / "got", revision="v1")
        assert workshop.is_dir()


def test_the_clients_global_settings_are_left_alone(hub, pristine, tmp_path):
    from huggingface_hub import get_session, utils

    seen = set()
    with utils.disable_progress_bars("the host's own group"):
        hub.before["commit"] = hub.before["get"] = lambda: seen.add(
            (
                get_session().timeout.read,
                utils.are_progress_bars_disabled(),
                utils.are_progress_bars_disabled("the host's own group"),
            )
        )
        foreseal.publish(pristine, REPO, tag="v1")
        foreseal.download(REPO, tmp_path / "got", revision="v1")
    assert seen == {(None, False, True)}


@pytest.mark.parametrize("route", ["validate_yaml", "create", "commit", "tag"])
def test_a_rate_limit_is_sat_out(route, hub, pristine, monkeypatch):
    waits = []
    monkeypatch.setattr("foreseal.support.retry.time", SimpleNamespace(sleep=waits.append))
    hub.before[route] = failing(1, rate_limit(299))
    foreseal.publish(pristine, REPO, tag="v1")
    assert (waits, contents(hub, "v1")) == ([300], tree(pristine))


def test_a_rate_limit_of_an_hour_says_when_to_come_back(hub, pristine):
    hub.before["commit"] = failing(1, rate_limit(3599))
    with pytest.raises(foreseal.IncompleteError, match=r"rate limit.*again in 3,600 s"):
        foreseal.publish(pristine, REPO, tag="v1")


def test_commits_are_bounded_in_bytes(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("foreseal.workflows.publish.COMMIT_BYTES", 2500)
    for name in "abcde":
        (tmp_path / name).write_text(name * 1000)
    foreseal.seal(tmp_path)
    foreseal.publish(tmp_path, REPO, tag="v1")
    assert (hub.commit_sizes, contents(hub, "v1")) == ([3, 2, 2], tree(tmp_path))


@pytest.fixture
def small_commits(monkeypatch):
    monkeypatch.setattr("foreseal.workflows.publish.COMMIT_FILES", 4)


def test_a_release_that_stops_halfway_is_not_tagged_and_goes_on(hub, pristine, small_commits):
    def third_fails():
        if len(hub.calls("commit")) == 3:
            raise Refusal(403)

    hub.before["commit"] = third_fails
    with pytest.raises(foreseal.IncompleteError, match="403"):
        foreseal.publish(pristine, REPO, tag="v1")
    sent = contents(hub, "main").keys()
    assert (len(sent), "SHA256SUMS" in sent, hub.repos[REPO].tags) == (4, False, {})
    assert set(foreseal.publish(pristine, REPO, tag="v1").added) == tree(pristine).keys() - sent
    assert contents(hub, "v1") == tree(pristine)


def test_every_commits_reply_may_be_lost(hub, pristine, small_commits):
    hub.after["commit"] = failing(10**6, Cut())
    foreseal.publish(pristine, REPO, tag="v1")
    assert contents(hub, "v1") == tree(pristine)


@pytest.mark.parametrize("name", ["rival.txt", "SHA256SUMS"])
def test_a_rival_is_not_overwritten_after_a_lost_reply(name, hub, pristine):
    def rival_follows(*_):
        hub.after.clear()
        hub.repos[REPO].commit(hub.repos[REPO].files() | {name: (b"mine", False)})
        raise Cut

    hub.after["commit"] = rival_follows
    with pytest.raises(foreseal.IncompleteError, match="someone else committed"):
        foreseal.publish(pristine, REPO, tag="v1")
    assert (contents(hub, "main"), hub.repos[REPO].tags) == ({name: b"mine"}, {})


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("card", "complaint"),
    [("---\nlicense: unheard-of\n---\n", "must be one of"), ("x" * 2000, "2,000 bytes.*too large")],
    ids=["licence", "size"],
)
def test_the_card_is_checked_before_anything_is_sent(card, complaint, dry_run, hub, tmp_path):
    hub.longest_card = 1000
    (tmp_path / "README.md").write_text(card)
    foreseal.seal(tmp_path)
    with pytest.raises(foreseal.InputError, match=complaint):
        foreseal.publish(tmp_path, REPO, tag="v1", dry_run=dry_run)
    assert hub.log == [("validate_yaml", None)]


def test_a_gated_dataset_is_not_called_absent(hub, published, tmp_path):
    hub.repos[REPO].gated = True
    with pytest.raises(foreseal.InputError, match="is gated; ask for access"):
        foreseal.download(REPO, tmp_path / "got", revision="v1")


def test_an_unsealed_folder_is_told_to_run_seal(hub, cli, tmp_path):
    (tmp_path / "data").write_text("x")
    result = cli("publish", tmp_path, REPO, "--tag", "v1")
    assert (result.code, "foreseal seal" in result.err, hub.log) == (2, True, [])


@pytest.mark.parametrize("flags", [[], ["--no-corpora"]])
def test_a_download_that_expects_a_release_refuses_any_other_folder(flags, hub, cli, tmp_path):
    (tmp_path / "data/corpora").mkdir(parents=True)
    (tmp_path / "data/corpora/a").write_text("x")
    foreseal.seal(tmp_path / "data")
    foreseal.publish(tmp_path / "data", REPO, tag="v1")
    command = ["download", REPO, "--revision", "v1", "-o", tmp_path / "got", *flags]
    result = cli(*command, "--expect", "release")
    assert (result.code, "a release was expected" in result.err) == (1, True)
    assert not (tmp_path / "got").exists()
    assert [cli(*command).code, cli(*command, "--expect", "release").code] == [0, 1]


WITHOUT_PAUSES = """
from foreseal.release.hub import repository
repository.PAUSES = (0,)
from foreseal.cli import main
main()
"""


@pytest.mark.parametrize("status", [401, 404, 503])
@pytest.mark.parametrize("command", ["publish", "download"])
@pytest.mark.slow
def test_xets_own_errors_are_the_hubs_failure(command, status, hub, published, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/new.bin").write_text("x")
    foreseal.seal(tmp_path / "data")
    hub.xet_hashes, hub.before["xet"] = True, failing(10**6, Refusal(status))
    arguments = {
        "publish": [tmp_path / "data", REPO, "--tag", "v2", "--replace"],
        "download": [REPO, "--revision", "v1", "-o", tmp_path / "got"],
    }
    xet = {
        "HF_HUB_DISABLE_XET": "0",
        "HF_XET_CLIENT_RETRY_MAX_ATTEMPTS": "0",
        "HF_XET_TELEMETRY_ENABLED": "0",
        "HF_XET_DATA_DEFAULT_CAS_ENDPOINT": f"{hub.url}/xet",
    }
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_PAUSES, command, *arguments[command]],
        env=os.environ | xet,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, "Xet storage failed" in result.stderr) == (3, True), result.stderr
    assert "Secret" not in result.stderr
    assert (list(hub.repos[REPO].tags), bool(hub.calls("xet"))) == (["v1"], True)
