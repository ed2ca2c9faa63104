"""Taking in an organiser's files: a corpus and seed runs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models import Q, QuerySet

from assessment.common import log
from assessment.jobs import tasks
from assessment.jobs.queueing import enqueue
from assessment.models import Corpus, Gold, Job, Round, Submission, Team, Upload, User
from assessment.models.records import EditionFile
from assessment.refusals import Refused
from assessment.rounds.follow_up import enqueue_missing_checks
from assessment.storage import store
from assessment.storage.formats import AS_UPLOADED
from assessment.visibility import access
from assessment.visibility.gold import gold_in_use
from harmonizer.core.problems import printable, quoted
from harmonizer.io.round_folder import run_name

_Upload = TypeVar("_Upload", bound=Upload)


@contextmanager
def on_disk(file: "File[Any]") -> Iterator[Path]:
    with store.scratch() as folder:
        if hasattr(file, "temporary_file_path"):
            # Django expects that its temporary file may be moved.
            Path(file.temporary_file_path()).replace(folder / "upload")
        else:
            with (folder / "upload").open("wb") as copy:
                shutil.copyfileobj(file, copy)
        yield folder / "upload"


class Received(NamedTuple):
    sha256: str
    size: int
    file_name: str


def keep(file: "File[Any]") -> Received:
    with on_disk(file) as path:
        return Received(*store.keep(path), file_name(file))


def described(upload: _Upload, file: Received) -> _Upload:
    upload.sha256, upload.size, upload.file_name = file
    upload.name = printable(upload.name.strip() or run_name(upload.file_name), 100)[:100] or "run"
    return upload


def file_name(file: "File[Any]") -> str:
    return printable(Path(file.name or "upload").name, 254)[:255]


def receive(upload: Upload, file: "File[Any]") -> None:
    """Store an organiser's file, before any transaction, so that hashing it holds no lock."""
    described(upload, keep(file))


def _sent_before(earlier: QuerySet[_Upload], upload: _Upload) -> _Upload | None:
    same = earlier.filter(sha256=upload.sha256, name=upload.name, format=upload.format)
    return same.filter(state__in=(Upload.State.PENDING, Upload.State.ACCEPTED)).first()


@transaction.atomic
def add_corpus(corpus: Corpus, *, by: User | None) -> Corpus:
    """The same file again, as after a double click, is the same corpus. So it is for seed runs."""
    if earlier := _sent_before(Corpus.objects.filter(language=corpus.language, is_exact=True), corpus):
        return earlier
    corpus.save()
    enqueue("corpus", corpus)
    log.record(by, None, f"Loaded the corpus {quoted(corpus.name)} (SHA-256 {corpus.sha256}).")
    tasks.dispatch()
    return corpus


@transaction.atomic
def add_seed(run: Submission, system: str, *, by: User | None) -> Submission:
    """Each `system` is a team with a vote of its own. No deadline or quota applies."""
    round = run.round.locked()
    if round.state == Round.State.CLOSED:
        raise Refused("The round is closed.", "round-closed")
    team = Team.objects.named(system).filter(is_seed=True).first()
    if team is None:
        team = Team(name=system, is_seed=True)
        try:
            team.full_clean()
        except ValidationError as error:
            raise Refused(
                f"{quoted(system)} cannot name a seed system. {error.messages[0]}", "bad-system-name"
            ) from None
        team.save()
    run.team, run.user = team, by
    alive = round.submissions.filter(Q(counts=True) | Q(state=Upload.State.PENDING), withdrawn_at=None)
    if earlier := _sent_before(alive.filter(team=team).not_replaced(), run):
        return earlier
    run.save()
    enqueue_missing_checks(round)
    log.record(by, round, f"Added the seed run {quoted(str(run), 200)} (SHA-256 {run.sha256}).")
    tasks.dispatch()
    return run


def load_corpus(corpus: Corpus, file: "File[Any]", *, by: User | None) -> Corpus:
    receive(corpus, file)
    return add_corpus(corpus, by=by)


def load_seed(run: Submission, system: str, file: "File[Any]", *, by: User | None) -> Submission:
    receive(run, file)
    return add_seed(run, system, by=by)


@transaction.atomic
def add_baseline(round: Round, *, by: User | None) -> None:
    """Have a tagger learn from the training gold. Its output on the corpus becomes a seed run."""
    round = round.locked()
    if round.state == Round.State.CLOSED:
        raise Refused("The round is closed.", "round-closed")
    if round.gold.filter(state=Upload.State.PENDING).exists():
        raise Refused("Gold is still being checked. Try again when it is done.", "uploads-pending")
    if not (training := gold_in_use(round, Gold.Role.TRAIN)):
        raise Refused(
            "The baseline learns from gold. Add training gold to the round first.", "no-training-gold"
        )
    gold = max(training, key=lambda gold: sum(gold.stored["counts"].values()))
    if not gold.jobs.of_kind("baseline").unfinished().exists():
        enqueue("baseline", gold)
        log.record(by, round, f"Started the baseline, on {quoted(gold.name)}.")
        tasks.dispatch()


def corpus_file(corpus: Corpus, format: str) -> EditionFile:
    """The first request has it written, once, whoever asks. Until then it is refused as `file-pending`."""
    if format == AS_UPLOADED and (reason := access.reason_to_withhold_original(corpus)):
        raise Refused(
            f"The uploaded file is not handed out, since {reason}. Take another format.", "original-withheld"
        )
    if file := corpus.files.get(format):
        return file
    with transaction.atomic():
        Corpus.objects.select_for_update(no_key=True).get(pk=corpus.pk)
        if not (job := corpus.jobs.of_kind("convert").filter(options__format=format).first()):
            job = enqueue("convert", corpus, format=format)
            tasks.dispatch()
    if job.state == Job.State.FAILED:
        raise Refused("A fault of ours stopped this file. An organiser can retry it.", "server-fault")
    raise Refused("This file is being written. Ask again shortly.", "file-pending")
