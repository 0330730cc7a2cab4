"""Timing our work and its peers' in turn, and watching a command's memory."""

import math
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

# Does the work once, and returns the seconds that it took.
Timed = Callable[[], float]


@dataclass(frozen=True)
class Peer:
    """`most` is the highest ratio of our time to the peer's that meets the target."""

    work: Timed
    most: float


@dataclass(frozen=True)
class Pair:
    work: str
    peer: str
    ours: float
    theirs: float
    ratio: float
    most: float

    @property
    def holds(self) -> bool:
        return self.ratio <= self.most

    def __str__(self) -> str:
        cells = (
            f"{self.ours:.3g} s",
            f"{self.theirs:.3g} s",
            f"{self.ratio:.2g}",
            f"{self.most:.2g}" if math.isfinite(self.most) else "",
        )
        return f"| {' | '.join((self.work, self.peer, *cells))}{'' if self.holds else ', missed'} |"


HEADING = "| Work | Peer | Ours | Peer's | Ratio | Target |\n|---|---|--:|--:|--:|--:|"


def compare(work: str, ours: Timed, peers: Mapping[str, Peer], runs: int) -> list[Pair]:
    """A ratio is the median of those within each run. A first run, not counted, warms the caches."""
    everyone = [ours, *(peer.work for peer in peers.values())]
    rounds = [[each() for each in everyone] for _ in range(runs + 1)][1:]
    return [
        Pair(
            work,
            name,
            ours=median(times[0] for times in rounds),
            theirs=median(times[place] for times in rounds),
            ratio=median(times[0] / times[place] for times in rounds),
            most=peer.most,
        )
        for place, (name, peer) in enumerate(peers.items(), 1)
    ]


def timed(work: Callable[[], object]) -> Timed:
    def run() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return run


def command(*words: object, cwd: Path | None = None) -> Timed:
    line = list(map(str, words))
    return timed(lambda: subprocess.run(line, cwd=cwd, check=True, stdout=subprocess.DEVNULL))


def watch(*words: object) -> tuple[float, int]:
    """Seconds, and the peak of resident bytes over all processes. Shared pages count in each."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak
