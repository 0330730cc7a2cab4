"""`publish` sends no secret, and takes nothing from `main` that is not its own. The Hub is a stand-in."""

import pytest
from helpers.hub import Refusal, Repo
from helpers.locked import zipped
from helpers.questions import make_questions_release, write_questions_recipe
from helpers.releases import make_release, tree
from helpers.rounds import Round

import foreseal

REPO = "lab/bench"


def sealed(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    foreseal.seal(folder)
    return folder


@pytest.fixture(scope="module")
def secrets(tmp_path_factory, open_release, tsa, keys):
    home = tmp_path_factory.mktemp("secrets")
    make_questions_release(home, withhold=["test"])
    withheld = tree(home / "private")
    receipt = tree(Round(open_release, home, tsa).receipt)
    recipe = tree(home / "inputs")
    return {
        "withheld answers": {name: withheld[name] for name in ("answers.jsonl", "salt")},
        "withheld answers, deeper": {f"a/b/{name}": data for name, data in withheld.items()},
        "withheld answers, zipped": {"backup.zip": zipped(withheld)},
        "the tables of a recipe that withholds": recipe,
        "a receipt": receipt,
        "a zip under another name": {"backup": zipped(withheld)},
        "a zipped receipt": {"red.zip": zipped(receipt)},
        "a key": {"notes/organiser": (keys / "ed25519").read_bytes()},
        "a key among the attestations": {
            "a": b"",
            "attestations/a.pem": (keys / "rsa").read_bytes(),
        },
    }


def test_no_secret_is_sent_even_to_a_private_repository(secrets, hub, tmp_path):
    for name, files in secrets.items():
        with pytest.raises(foreseal.InputError, match="must stay private"):
            foreseal.publish(sealed(tmp_path / name, files), REPO, tag="v1", private=True)
    assert hub.repos == {}


def test_the_private_folder_itself_is_refused_and_its_release_is_not(hub, cli, tmp_path):
    release = make_questions_release(tmp_path, withhold=["test"])
    result = cli("publish", tmp_path / "private", REPO, "--tag", "v1")
    assert (result.code, "withheld answers" in result.err, hub.repos) == (2, True, {})
    assert cli("publish", release, REPO, "--tag", "v1").code == 0


def test_a_release_cannot_carry_the_answers_that_it_withholds(tmp_path):
    recipe = write_questions_recipe(
        tmp_path, withhold=["test"], dataset={"files": ["answers.jsonl"]}
    )
    with pytest.raises(foreseal.InputError, match="holds withheld answers"):
        foreseal.build(recipe, tmp_path / "release", private=tmp_path / "private")


def test_a_page_with_revealed_receipts_and_a_public_key_are_no_secrets(
    hub, open_release, tsa, keys, tmp_path
):
    round = Round(open_release, tmp_path, tsa)
    round.close()
    foreseal.leaderboard(round.resolve(), [round.receipt], tmp_path / "page", trust=[tsa.root])
    assert foreseal.publish(tmp_path / "page", REPO, tag="v1").commit
    public = sealed(tmp_path / "keys", {"a.pub": (keys / "rsa.pub").read_bytes()})
    assert foreseal.publish(public, "lab/keys", tag="v1").commit


def test_another_datasets_files_stay_unless_replace_is_given(hub, pristine, cli):
    repo = hub.repos[REPO] = Repo(private=False)
    repo.commit(
        {"train.csv": (b"a", False), "README.md": (b"Ours", False), ".gitattributes": (b"", False)}
    )
    before, command = repo.files(), ["publish", pristine, REPO, "--tag", "v1"]
    for result in cli(*command), cli(*command, "--dry-run"):
        assert (result.code, repo.files()) == (2, before)
        assert (
            "train.csv would be deleted" in result.err
            and "README.md would be replaced" in result.err
        )
    assert cli(*command, "--replace").code == 0
    assert "train.csv" not in repo.files()


def test_another_release_is_not_replaced(hub, pristine, tmp_path):
    foreseal.publish(pristine, REPO, tag="v1")
    with pytest.raises(foreseal.InputError, match="main holds the release 'test'"):
        foreseal.publish(make_release(tmp_path, dataset={"name": "other"}), REPO, tag="v2")


def test_an_unrelated_release_of_the_same_name_goes_only_over_a_lower_version(hub, tmp_path):
    def publish(version):
        release = make_questions_release(tmp_path / version, dataset={"version": version})
        return foreseal.publish(release, REPO, tag=f"v{version}")

    assert publish("1.9").commit and publish("1.10").commit
    with pytest.raises(foreseal.InputError, match="main holds a later version"):
        publish("0.1")


@pytest.fixture
def lineage(tmp_path):
    parent = make_questions_release(tmp_path)
    foreseal.amend(parent, tmp_path / "child", version="2", reason="Synthetic", void=["b0"])
    return parent, tmp_path / "child"


def test_a_child_goes_over_its_ancestor_and_not_the_other_way(hub, lineage):
    parent, child = lineage
    foreseal.publish(parent, REPO, tag="v1")
    foreseal.publish(child, REPO, tag="v2")
    with pytest.raises(foreseal.InputError, match="main holds a later version"):
        foreseal.publish(parent, REPO, tag="again")
    assert foreseal.publish(parent, REPO, tag="v1").commit  # its own tag, which changes nothing


@pytest.mark.parametrize("name", ["eval.yaml", "README.md"])
def test_what_someone_added_or_edited_on_the_hub_stays(name, hub, lineage):
    foreseal.publish(lineage[0], REPO, tag="v1")
    repo = hub.repos[REPO]
    repo.commit(repo.files() | {name: (b"By hand", False)})
    with pytest.raises(foreseal.InputError, match="did not write") as caught:
        foreseal.publish(lineage[1], REPO, tag="v2")
    assert [each.split()[0] for each in caught.value.problems[1:]] == [name]


def test_a_plain_folder_may_change_and_add_files_but_not_drop_one(hub, tmp_path):
    foreseal.publish(sealed(tmp_path / "1", {"a": b"1"}), REPO, tag="v1")
    foreseal.publish(sealed(tmp_path / "2", {"a": b"2", "b": b"2"}), REPO, tag="v2")
    with pytest.raises(foreseal.InputError, match="a would be deleted"):
        foreseal.publish(sealed(tmp_path / "3", {"b": b"2"}), REPO, tag="v3")


def test_an_upload_that_was_cut_short_does_not_block_another_of_the_dataset(
    hub, lineage, monkeypatch
):
    def only_one_commit():
        if len(hub.calls("commit")) > 2:
            raise Refusal(403)

    monkeypatch.setattr("foreseal.workflows.publish.COMMIT_FILES", 3)
    hub.before["commit"] = only_one_commit
    with pytest.raises(foreseal.ForesealError):
        foreseal.publish(lineage[0], REPO, tag="v1")
    assert "SHA256SUMS" not in hub.repos[REPO].files() and len(hub.repos[REPO].files()) > 2
    del hub.before["commit"]
    assert foreseal.publish(lineage[1], REPO, tag="v2").commit


def test_seal_does_not_replace_someone_elses_list_of_hashes(tmp_path):
    sealed(tmp_path, {"a": b"1"})
    (tmp_path / "SHA256SUMS").write_text(theirs := "# From the lab's archive\n")
    with pytest.raises(foreseal.InputError, match="did not write"):
        foreseal.seal(tmp_path)
    assert (tmp_path / "SHA256SUMS").read_text() == theirs
    assert foreseal.seal(tmp_path, force=True).replaced
