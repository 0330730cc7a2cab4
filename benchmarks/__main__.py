"""`make bench`: each piece of work beside its peers, on two cores."""

import json
import math
import os
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cached_property
from pathlib import Path

import bagit

import foreseal
from benchmarks.contest import Contest
from benchmarks.forecast_hub import require_same_figures, write_hub
from benchmarks.hub_files import WEEKS, as_long_table, require_same_wis, rows_in, write_hub_files
from benchmarks.own_data import DOCUMENTS, JOIN, ROWS, write_documents, write_tables
from benchmarks.pairs import HEADING, Pair, Peer, Timed, command, compare, timed, watch
from benchmarks.searching import Searches
from benchmarks.workload import PAPERS, Workload
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.release import open_papers
from foreseal.support import canonical

HERE, BIN = Path(__file__).parent, Path(sys.executable).parent
FORESEAL, PYTHON = BIN / "foreseal", sys.executable
DATA = Path(os.environ.get("FORESEAL_TEST_DATA", HERE.parent / "../shared"))
REAL_RECIPE = DATA / "recipes/cs-cl/recipe.toml"
_FLOOR = "hashing on two threads"


class Bench:
    def __init__(self, folder: Path, runs: int) -> None:
        self._folder, self._runs = folder.resolve(), runs
        self._scratch = self._folder / "scratch"
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(parents=True)

    def quick(self) -> list[Pair]:
        peers = {
            _FLOOR: Peer(self._hashing(), 1.3),
            "`sha256sum -c`": Peer(self._sha256sum(), 0.35),
            "bagit, 2 processes": Peer(self._bagit(), 1),
            "model-signing": Peer(self._model_signing(), 1),
        }
        ours = command(FORESEAL, "verify", "--quick", self._release)
        return compare("`verify --quick`", ours, peers, self._runs)

    def verify(self) -> list[Pair]:
        peers = {_FLOOR: Peer(self._hashing(), 12)}
        return compare("`verify`", command(FORESEAL, "verify", self._release), peers, self._runs)

    def build(self) -> Iterator[Pair]:
        recipe = self._recipe(PAPERS)
        yield from self._build("`build`, synthetic", recipe, [recipe.with_name("papers.jsonl")])
        if REAL_RECIPE.exists():
            sources = sorted(DATA.glob("data/cs-cl/*.jsonl.gz"))
            yield from self._build("`build`, cs.CL", REAL_RECIPE, sources)

    def search(self) -> Iterator[Pair]:
        yield from self._search("Search, synthetic", self._synthetic_field(4_000))
        if REAL_RECIPE.exists():
            foreseal.build(REAL_RECIPE, real := self._scratch / "cs-cl")
            papers = open_papers(real).papers("reasoning")
            yield from self._search(
                "Search, cs.CL", [papers[at * len(papers) // 4_000] for at in range(4_000)]
            )

    def score(self) -> list[Pair]:
        foreseal.run(self._release, "momentum", submission := self._scratch / "momentum.jsonl")
        digest = foreseal.verify(self._release, quick=True).digest
        ours = command(FORESEAL, "score", self._release, submission, "--digest", digest)
        peers = {"`import numpy`": Peer(command(PYTHON, "-c", "import numpy"), 4)}
        return compare("`score --digest`", ours, peers, self._runs)

    def hub(self) -> list[Pair]:
        recipe, entries = write_hub(self._scratch / "hub")
        foreseal.build(recipe, release := self._scratch / "hub-release")
        script, page = (
            (PYTHON, HERE / "pandas_standings.py", release, *entries),
            self._scratch / "page",
        )

        def ours() -> float:
            shutil.rmtree(page, ignore_errors=True)
            return command(
                FORESEAL, "leaderboard", release, *entries, "--pairs", "leader", "-o", page
            )()

        peers = {"pandas and scoringrules": Peer(command(*script), 0.5)}
        pairs = compare("Standings for a hub", ours, peers, self._runs)
        require_same_figures(page, json.loads(subprocess.check_output(script)))
        return pairs

    def hubverse(self) -> Iterator[Pair | str]:
        hub = write_hub_files(self._scratch / "hub-files")
        scripts = {name: (PYTHON, HERE / f"{name}_hub.py", hub) for name in ("pandas", "polars")}
        peers = {
            "pandas": Peer(command(*scripts["pandas"]), 1.5),
            "polars": Peer(command(*scripts["polars"]), math.inf),
        }

        def ours() -> float:
            return sum(command(FORESEAL, *words)() for words in self._to_its_page(hub))

        yield from compare("From a hub's files to its page", ours, peers, self._runs)
        for script in scripts.values():
            require_same_wis(
                self._scratch / "path/page", json.loads(subprocess.check_output(script))
            )

        recipe, (entry,) = write_hub(self._scratch / "long", entries=1)
        foreseal.build(recipe, release := self._scratch / "long-release")
        long = command(FORESEAL, "score", release, as_long_table(entry))
        peers = {"The same as JSON Lines": Peer(command(FORESEAL, "score", release, entry), 1)}
        yield from compare("`score` of a long CSV", long, peers, self._runs)

        yield "\n| Work | Rows | Time | Peak memory |\n|---|--:|--:|--:|"
        season = write_hub_files(self._scratch / "season", 3 * WEEKS)
        for folder, weeks in ((hub, WEEKS), (season, 3 * WEEKS)):
            for words in self._to_its_page(folder):
                yield _watched(words, rows_in(weeks))

    def _to_its_page(self, hub: Path) -> Iterator[Sequence[object]]:
        """The three commands. Each must have run before the next is asked for."""
        shutil.rmtree(out := self._scratch / "path", ignore_errors=True)
        yield "convert", "hubverse", hub, "-o", out / "inputs"
        yield "build", out / "inputs/recipe.toml", "-o", out / "release"
        entries = sorted((out / "inputs/submissions").iterdir())
        yield "leaderboard", out / "release", *entries, "-o", out / "page"

    def help(self) -> list[Pair]:
        peers = {"`import typer`": Peer(command(PYTHON, "-c", "import typer"), 2.5)}
        return compare("`--help`", command(FORESEAL, "--help"), peers, self._runs)

    def memory(self, *sizes: int) -> Iterator[str]:
        yield "\n| Work | Papers | Time | Peak memory |\n|---|--:|--:|--:|"
        for size in sizes or [PAPERS]:
            release = self._scratch / "watched"
            for words in (["build", self._recipe(size), "-o", release], ["verify", release]):
                yield _watched(words, size)
            shutil.rmtree(release)

    def wide(self) -> list[Pair]:
        searches = Searches.over(self._synthetic_field(100_000))
        peers = {"tantivy": Peer(timed(searches.tantivy), 0.67)}
        return compare("Search, 100,000 papers", timed(searches.ours), peers, self._runs)

    def large(self) -> Iterator[str]:
        yield from self.memory(PAPERS, 10 * PAPERS)

    def million(self) -> Iterator[str]:
        recipe, (entry,) = write_hub(self._scratch / "million", 1_000_000, 1, [0.1, 0.5, 0.9])
        release = self._scratch / "million-release"
        yield "\n| Work | Questions | Time | Peak memory |\n|---|--:|--:|--:|"
        for words in (
            ["build", recipe, "-o", release],
            ["verify", release],
            ["score", release, entry],
        ):
            yield _watched(words, 1_000_000)

    def tables(self) -> Iterator[Pair | str]:
        files = write_tables(self._scratch / "tables")
        old = files["old"].parent
        for work, name in (("`diff`", "new"), ("`diff`, rows shuffled", "shuffled")):
            join = (PYTHON, "-c", JOIN, files["old"], files[name])
            [table] = foreseal.diff(old, files[name].parent).tables
            if table.added + table.removed + table.changed != int(subprocess.check_output(join)):
                raise AssertionError("the peer counts other rows")
            ours = command(FORESEAL, "diff", old, files[name].parent)
            yield from compare(work, ours, {"DuckDB's join": Peer(command(*join), 2)}, self._runs)
        yield "\n| Work | Rows | Time | Peak memory |\n|---|--:|--:|--:|"
        for words in (
            ["seal", old, "--name", "reviews", "--version", "1"],
            ["verify", old],
            ["diff", old, files["new"].parent],
            ["diff", old, files["shuffled"].parent],
        ):
            yield _watched(words, ROWS)

    def documents(self) -> Iterator[str]:
        recipe = write_documents(self._scratch / "news")
        release = self._scratch / "news-release"
        os.environ["FORESEAL_CACHE"] = str(self._scratch / "cache")
        search = [
            "search",
            release,
            "the results of large language models",
            "--cutoff",
            "2025-01-01",
        ]
        yield "\n| Work | Documents | Time | Peak memory |\n|---|--:|--:|--:|"
        for words in (["build", recipe, "-o", release], ["verify", release], search, search):
            yield _watched(words, DOCUMENTS)

    def contest(self) -> Iterator[str]:
        yield "\n| Teams | Round | Closing it | Scoring it | Peak memory | `results.json` |"
        yield "|--:|--:|--:|--:|--:|--:|"
        for teams, rounds in ((50, 1), (500, 1), (50, 10)):
            (folder := self._scratch / f"contest-{teams}-{rounds}").mkdir()
            with foreseal.practice_authority(folder / "practice.pem") as authority:
                contest = Contest(folder, authority, teams, rounds)
                advance = (FORESEAL, "advance", contest.config, "--now")
                for deadline in contest.deadlines:
                    contest.enter(deadline)
                    closing, _ = watch(*advance, deadline + timedelta(hours=1))
                    contest.decide(deadline)
                    scoring, peak = watch(*advance, deadline + timedelta(days=1))
            size = (contest.page / "results.json").stat().st_size
            cells = (
                f"{closing:.1f} s | {scoring:.1f} s | {peak / 1e6:,.0f} MB | {size / 1e6:.1f} MB"
            )
            yield f"| {teams} | {rounds} | {cells} |"

    def _build(self, work: str, recipe: Path, sources: list[Path]) -> list[Pair]:
        def ours() -> float:
            seconds = command(FORESEAL, "build", recipe, "-o", self._scratch / "built")()
            shutil.rmtree(self._scratch / "built")
            return seconds

        peers = {"`json.loads` loop": Peer(command(PYTHON, HERE / "read_sources.py", *sources), 4)}
        return compare(work, ours, peers, self._runs)

    def _search(self, work: str, papers: list[Paper]) -> list[Pair]:
        searches = Searches.over(papers)
        searches.require_reference_scores()
        peers = {
            "rank-bm25": Peer(timed(searches.rank_bm25), 1 / 12),
            "bm25s": Peer(timed(searches.bm25s), 1 / 5),
            "tantivy": Peer(timed(searches.tantivy), 1 / 1.3),
        }
        return compare(work, timed(searches.ours), peers, self._runs)

    def _synthetic_field(self, size: int) -> list[Paper]:
        rows = (canonical.row(row | {"text_date": None}) for row in Workload().rows(size))
        papers = (canonical.parse_row(row, Paper) for row in rows)
        return sorted(papers, key=lambda paper: (paper.date, paper.id))

    def _recipe(self, papers: int) -> Path:
        """The sources are kept between runs. Their recipe is written last, so it marks a whole set."""
        folder = self._folder / f"sources-{papers}"
        if not (folder / "recipe.toml").exists():
            shutil.rmtree(folder, ignore_errors=True)
            Workload().write(folder, papers)
        return folder / "recipe.toml"

    @cached_property
    def _release(self) -> Path:
        command(FORESEAL, "build", self._recipe(PAPERS), "-o", self._scratch / "release")()
        return self._scratch / "release"

    def _hashing(self) -> Timed:
        return command(PYTHON, HERE / "hash_files.py", self._release)

    def _sha256sum(self) -> Timed:
        return command("sha256sum", "-c", "SHA256SUMS", cwd=self._release)

    def _bagit(self) -> Timed:
        bag = shutil.copytree(self._release, self._scratch / "bag", copy_function=os.link)
        bagit.make_bag(str(bag), checksums=["sha256"], processes=2)
        return command(PYTHON, "-m", "bagit", "--validate", "--quiet", "--processes", 2, bag)

    def _model_signing(self) -> Timed:
        key, public, signature = (self._scratch / name for name in ("key", "key.pub", "signature"))
        for words in (
            ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key],
            ["openssl", "pkey", "-in", key, "-pubout", "-out", public],
        ):
            subprocess.run(words, check=True)
        tool, signed = BIN / "model_signing", ("key", self._release, "--signature", signature)
        command(tool, "sign", *signed, "--private_key", key)()
        return command(tool, "verify", *signed, "--public_key", public)


def _watched(words: Sequence[object], size: int) -> str:
    seconds, peak = watch(FORESEAL, *words)
    return f"| `{words[0]}` | {size:,} | {seconds:.1f} s | {peak / 1e6:,.0f} MB |"


def main() -> None:
    usual = [
        "quick",
        "verify",
        "build",
        "search",
        "wide",
        "score",
        "hub",
        "help",
        "tables",
        "hubverse",
        "memory",
    ]
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parts = [*usual, "large", "million", "documents", "contest"]
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}")
    parser.add_argument("--folder", type=Path, default=Path(".bench"))
    parser.add_argument("--runs", type=int, default=5)
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    bench, missed = Bench(asked.folder, asked.runs), False
    print(HEADING)
    for part in asked.parts or usual:
        for line in getattr(bench, part)():
            print(line, flush=True)
            missed |= isinstance(line, Pair) and not line.holds
    if not REAL_RECIPE.exists():
        print(f"\n{REAL_RECIPE} is absent, so the real corpus was left out.")
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
