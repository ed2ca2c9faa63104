"""Two hundred uploads at once, into a folder and into a bucket: memory, and the pages' speed.

It starts its servers as the tests do, so it needs their dependencies and SeaweedFS.
"""

import gzip
import secrets
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import sleep
from typing import Any

import psutil

from benchmarks.memory import MAX_MIB, peak_mib
from benchmarks.timing import Figure, seconds

# The tests have no type annotations.
live, rush, services = map(import_module, ("tests.live.server", "tests.live.rush", "tests.services"))
_TEAMS, _RANDOM_BYTES, _DOWNLOADS, _PAGES_AT_REST = 200, 2**20, 64, 30
_MAX_SLOWING = 10
_RELEASE = "/api/v1/releases/1/download/"


def _get(server: Any, path: str) -> Any:
    return server.script().get(server.url + path)


def _time_page(server: Any) -> float:
    sleep(0.1)
    return seconds(lambda: _get(server, "/rounds/demo-1/leaderboard/").raise_for_status())


def _pages_during(name: str, server: Any, work: list[Callable[[], int]], status: int) -> Figure:
    at_rest, times = median(_time_page(server) for _ in range(_PAGES_AT_REST)), []
    with ThreadPoolExecutor(len(work)) as threads:
        replies = [threads.submit(request) for request in work]
        while not all(reply.done() for reply in replies):
            times.append(_time_page(server))
    if (statuses := {reply.result() for reply in replies}) != {status}:
        raise SystemExit(f"{name}: the server answered {statuses}.")
    detail = (
        f"median of {len(times)} {median(times):.3f} s, slowest {max(times):.1f} s, at rest {at_rest:.3f} s"
    )
    return Figure(f"{name}, times a page's time", median(times) / at_rest, _MAX_SLOWING, detail)


def _finish(upload: Any) -> int:
    upload.send_rest()
    return int(upload.reply()[0])


def measure(name: str, folder: Path, store: dict[str, str]) -> Iterator[Figure]:
    with live.serving(folder, "--demo", command=(sys.executable, "-m", "calbc"), **store) as server:
        silver, uploads = _get(server, _RELEASE).content, []
        for login in rush.open_round(server, "rush", teams=_TEAMS):
            # Each differs, so that each is written.
            comment = gzip.compress(f"<!-- {secrets.token_hex(_RANDOM_BYTES)} -->".encode(), 1)
            uploads.append(rush.Upload(server, "rush", login, silver + comment))
        yield _pages_during(f"{name}: uploads", server, [partial(_finish, upload) for upload in uploads], 202)
        peaks = [peak_mib(process.pid) for process in server.children("gunicorn")]
        detail = ", ".join(f"{peak:.0f}" for peak in peaks)
        yield Figure(f"{name}: MiB in the largest web process", max(peaks), MAX_MIB, detail)
        if store:
            yield _with_a_silent_bucket(server)


def _with_a_silent_bucket(server: Any) -> Figure:
    (bucket,) = (child for child in psutil.Process().children() if child.name() == "weed")
    bucket.suspend()
    try:
        return _pages_during(
            "Silent S3", server, [lambda: _get(server, _RELEASE).status_code] * _DOWNLOADS, 503
        )
    finally:
        bucket.resume()


def main() -> None:
    # The last reply comes after all the others, which on a busy machine takes minutes.
    vars(rush)["PATIENCE"] = 900
    figures: list[Figure] = []
    for name, store in (("Folder", dict), ("S3", services.new_bucket)):
        with TemporaryDirectory() as folder:
            figures += measure(name, Path(folder), store())
    print(*figures, sep="\n")
    raise SystemExit(not all(figure.is_met for figure in figures))


if __name__ == "__main__":
    main()
