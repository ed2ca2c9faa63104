"""Taking in a file: cheap checks first, then the store, then one row and its job."""

import shutil
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction

from assessment import store, tasks
from assessment.actions import Refused
from assessment.jobs.queueing import enqueue
from assessment.models import Corpus, Gold, Job, Round, Submission, Upload, User
from harmonizer.problems import printable
from harmonizer.round_folder import run_name


def _receive(upload: Upload, file: "File[Any]") -> None:
    with store.scratch() as folder:
        if hasattr(file, "temporary_file_path"):
            # Django expects that its temporary file may be moved.
            Path(file.temporary_file_path()).replace(folder / "upload")
        else:
            with (folder / "upload").open("wb") as copy:
                shutil.copyfileobj(file, copy)
        upload.sha256, upload.size = store.keep(folder / "upload")
    upload.file_name = printable(Path(file.name or "upload").name, 254)[:255]
    upload.name = printable(upload.name.strip() or run_name(upload.file_name), 100)[:100] or "run"


def _save_and_queue(upload: Upload, kind: Job.Kind) -> None:
    upload.save()
    subject: dict[str, Any] = {type(upload).__name__.lower(): upload}
    enqueue(kind, **subject)
    tasks.dispatch()


def load_corpus(corpus: Corpus, file: "File[Any]") -> Corpus:
    _receive(corpus, file)
    with transaction.atomic():
        _save_and_queue(corpus, Job.Kind.CORPUS)
    return corpus


def load_gold(gold: Gold, file: "File[Any]") -> Gold:
    if gold.round.corpus.state != Upload.State.ACCEPTED:
        raise Refused("The round's corpus must be loaded first.")
    _receive(gold, file)
    with transaction.atomic():
        _save_and_queue(gold, Job.Kind.GOLD)
    return gold


def submit(user: User, round: Round, file: "File[Any]", name: str = "") -> Submission:
    """Sending a run's latest file again, as after a lost reply, returns the same submission."""
    if user.team is None:
        raise Refused("Your account is in no team. An organiser can put it in one.", "no-team")
    _require_open(round)
    submission = Submission(round=round, team=user.team, user=user, name=name)
    _receive(submission, file)
    with transaction.atomic():
        _require_open(round.locked())
        latest = round.submissions.filter(team=user.team, name=submission.name).first()
        if latest and latest.sha256 == submission.sha256 and latest.state != Upload.State.FAILED:
            return latest
        _save_and_queue(submission, Job.Kind.VALIDATE)
    return submission


def _require_open(round: Round) -> None:
    if round.state != Round.State.OPEN:
        raise Refused("This round is not open for uploads.", "round-not-open")
