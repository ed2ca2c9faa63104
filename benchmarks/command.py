"""The command's memory at two sizes, and what a second process gains it. Linux only."""

import hashlib
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.memory import MAX_MIB, peak_mib
from benchmarks.timing import Figure
from harmonizer.files import RoundFolder

_MAX_GROWTH = 1.5
_POLL_SECONDS = 0.1


class _Cost(NamedTuple):
    """`mib` is the peak of the largest process, and `digest` that of all output."""

    seconds: float
    mib: float
    digest: str


def _arguments(round: RoundFolder, silver: Path) -> dict[str, list[str | Path]]:
    """In this order, since `score` takes the silver standard as its reference."""
    run = max((own.path for own in round.runs), key=lambda path: path.stat().st_size)
    return {
        "validate": [run],
        "harmonize": ["--runs", round.corpus.parent / "runs", "--output", silver],
        "score": [run, "--reference", silver],
    }


def _cost(name: str, round: RoundFolder, jobs: int, scratch: Path) -> _Cost:
    silver, printed = scratch / f"{round.corpus.parent.name}.xml.gz", scratch / "printed.json"
    options = [*_arguments(round, silver)[name], "--corpus", round.corpus, "--json", "--jobs", str(jobs)]
    start, peak = time.perf_counter(), 0.0
    with (
        printed.open("wb") as output,
        psutil.Popen([sys.executable, "-m", "calbc", name, *options], stdout=output) as command,
    ):
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                peak = max(peak, *(peak_mib(own.pid) for own in (command, *command.children())))
            time.sleep(_POLL_SECONDS)
    seconds, digest = time.perf_counter() - start, hashlib.sha256(printed.read_bytes())
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, name)
    if name == "harmonize":
        digest.update(silver.read_bytes())
    return _Cost(seconds, peak, digest.hexdigest())


def measure(small: RoundFolder, large: RoundFolder, scratch: Path) -> Iterator[Figure]:
    for name in _arguments(small, scratch):
        first = _cost(name, small, 1, scratch)
        one, two = (_cost(name, large, jobs, scratch) for jobs in (1, 2))
        if one.digest != two.digest:
            raise SystemExit(f"calbc {name} gives another output with --jobs 2.")
        detail = f"{first.mib:.0f} MiB in {first.seconds:.0f} s, {one.mib:.0f} MiB in {one.seconds:.0f} s"
        yield Figure(f"calbc {name}, growth of memory", one.mib / first.mib, _MAX_GROWTH, detail)
        gain = one.seconds / two.seconds
        detail = f"{two.mib:.0f} MiB in {two.seconds:.0f} s with --jobs 2, {gain:.2f} times as fast"
        yield Figure(f"calbc {name}, MiB in the largest process", max(one.mib, two.mib), MAX_MIB, detail)
