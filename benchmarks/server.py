"""Whole rounds through `calbc serve`: time, each process's peak memory, and the gain from a second worker."""

import hashlib
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.inside import django_process, environment
from benchmarks.memory import peak_mib
from benchmarks.timing import Figure
from calbc.client import Client
from harmonizer.files import RoundFolder
from harmonizer.tables import no_progress

_MAX_GROWTH, _MIN_SPEED_UP = 12, 1.7
_PAPERS_ABSTRACTS = 150_000
_POLL_SECONDS = 0.2
_BUILDS = 2
# The steps of the demo, by the first word that it prints for each.
_STEPS = {"Loading": "corpus", "Uploading": "uploads", "Building": "build and reports"}


class Loop(NamedTuple):
    abstracts: int
    seconds: dict[str, float]
    peaks: dict[str, float]
    data: Path

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


class _Server(NamedTuple):
    process: psutil.Process
    address: str
    seconds: dict[str, float]


@contextmanager
def _serving(data: Path, *arguments: str) -> Iterator[_Server]:
    command = [sys.executable, "-m", "calbc", "serve", "--port", "0", *arguments]
    variables = environment(data) | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            seconds, step, since = dict[str, float](), "", 0.0
            for line in process.stdout or ():
                if "is running at" in line:
                    break
                if (word := line.partition(" ")[0]) in (*_STEPS, "Published"):
                    seconds |= {step: time.perf_counter() - since} if step else {}
                    step, since = _STEPS.get(word, ""), time.perf_counter()
            else:
                raise SystemExit("The server stopped before it was ready.")
            yield _Server(psutil.Process(process.pid), line.split()[-1], seconds)
        finally:
            process.send_signal(signal.SIGTERM)
            process.communicate()


def _role(process: psutil.Process) -> str:
    arguments = process.cmdline()
    if "--queues" in arguments:
        return f"{arguments[arguments.index('--queues') + 1]} worker"
    return "web" if "gunicorn" in arguments else "scheduler" if "sweep" in arguments else "supervisor"


def _settle() -> None:
    from assessment.models import Job

    while Job.objects.filter(state__in=Job.UNFINISHED).exists():
        time.sleep(_POLL_SECONDS)
    # A worker that died and was replaced would hide its peak.
    if job := Job.objects.exclude(state=Job.State.DONE, attempts=1).first():
        raise RuntimeError(f"{job} is {job.state} after {job.attempts} attempts. {job.cause}")


def _next_round_and_token(runs: int) -> tuple[str, str]:
    from knox.models import AuthToken

    from assessment.models import Report, Round, User

    _settle()
    if (reports := Report.objects.count()) != runs:
        raise RuntimeError(f"{runs} runs got {reports} reports.")
    member = User.objects.filter(is_staff=False).first()
    return Round.objects.get(previous__isnull=False).slug, AuthToken.objects.create(member)[1]


def _take_part(client: Client, round: str, run: Path, folder: Path) -> None:
    """The demo hands its files to the workers directly, so this is what loads the web process."""
    release = client.listed("releases/")[0]
    path = f"releases/{release['id']}/download/"
    client.download(path, folder / "silver.xml.gz", release["sha256"], release["size"], no_progress)
    sent = client.submit(round, run, {"name": "again", "groups": []}, no_progress)
    client.report(client.checked_submission(sent["id"])["id"])


def run_loop(round: RoundFolder, abstracts: int, data: Path) -> Loop:
    with _serving(data, "--demo", str(round.corpus.parent)) as server, django_process(data) as inside:
        slug, token = inside.submit(_next_round_and_token, len(round.runs)).result()
        with closing(Client(server.address, token, retries=0, warn=print)) as client:
            _take_part(client, slug, round.runs[0].path, data)
        inside.submit(_settle).result()
        peaks: dict[str, float] = {}
        for process in (server.process, *server.process.children(recursive=True)):
            peaks[_role(process)] = max(peaks.get(_role(process), 0), peak_mib(process.pid))
    return Loop(abstracts, server.seconds, peaks, data)


def memory(loop: Loop) -> Figure:
    peaks = ", ".join(f"{name} {peak:.0f}" for name, peak in sorted(loop.peaks.items()))
    steps = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in loop.seconds.items())
    stored = sum(path.stat().st_size for path in (loop.data / "files").glob("*/*")) / 2**20
    return Figure(
        f"MiB in the largest process, {loop.abstracts:,}",
        max(loop.peaks.values()),
        1024 if loop.abstracts <= _PAPERS_ABSTRACTS else 2048,
        f"{peaks}; {steps}; {stored:,.0f} MiB stored",
    )


def growth(small: Loop, large: Loop) -> Figure:
    detail = f"{small.total:.0f} s, {large.total:.0f} s"
    return Figure("Ten times the abstracts, times the time", large.total / small.total, _MAX_GROWTH, detail)


def _timed_build(workers: int) -> tuple[float, str]:
    """From the organiser's click until the release is listed. Its reports are not waited for."""
    from celery import current_app
    from django.utils import timezone

    from assessment.actions import releases
    from assessment.models import Job, Release, Round, Worker

    # The messages for the last build's reports would be worked off at this one's cost.
    with current_app.connection_for_write() as broker:
        broker.default_channel.queue_purge(Worker.LONG)
    ready = Worker.objects.filter(role=Worker.LONG, seen_at__gt=timezone.now())
    while ready.count() < workers:
        time.sleep(_POLL_SECONDS)
    start, release = time.perf_counter(), releases.build(Round.objects.get(previous=None), by=None)
    while Release.objects.filter(pk=release.pk, state=Release.State.PENDING).exists():
        time.sleep(_POLL_SECONDS)
    seconds = time.perf_counter() - start
    Job.objects.filter(release=release, kind=Job.Kind.SCORE).delete()
    return seconds, Release.objects.get(pk=release.pk).sha256


def speed_up(loop: Loop) -> Figure:
    with (loop.data / "silver.xml.gz").open("rb") as file:
        published = hashlib.file_digest(file, "sha256").hexdigest()
    times: dict[int, list[float]] = {1: [], 2: []}
    for workers in [*times] * _BUILDS:
        with _serving(loop.data, "--workers", str(workers)), django_process(loop.data) as inside:
            seconds, digest = inside.submit(_timed_build, workers).result()
        if digest != published:
            raise SystemExit(f"The release that {workers} worker(s) built differs from the first.")
        times[workers].append(seconds)
    one, two = map(min, times.values())
    detail = f"{one:.0f} s, {two:.0f} s at {loop.abstracts:,}; the same bytes"
    return Figure(
        "Two workers, times the speed of one", one / two, _MIN_SPEED_UP, detail, more_is_better=True
    )
