"""Taking in a file: cheap checks first, then the store, then one row and its job."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from assessment import heartbeat, store, tasks
from assessment.actions import Refused, audit
from assessment.actions.admission import Admission, team_of
from assessment.jobs.queueing import enqueue, enqueue_missing_checks
from assessment.models import Corpus, Gold, Job, Round, Submission, Team, Transfer, Upload, User
from harmonizer.problems import printable, quoted
from harmonizer.round_folder import run_name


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


def _describe(upload: Upload, file: "File[Any]", measured: store.StoredFile) -> None:
    upload.sha256, upload.size = measured
    upload.file_name = printable(Path(file.name or "upload").name, 254)[:255]
    upload.name = printable(upload.name.strip() or run_name(upload.file_name), 100)[:100] or "run"


def receive(upload: Upload, file: "File[Any]") -> None:
    """Store an organiser's file, before any transaction, so that hashing it holds no lock."""
    with on_disk(file) as path:
        _describe(upload, file, store.keep(path))


@transaction.atomic
def add_corpus(corpus: Corpus, *, by: User | None) -> Corpus:
    corpus.save()
    enqueue(Job.Kind.CORPUS, corpus=corpus)
    audit.record(by, None, f"Loaded the corpus {quoted(corpus.name)} (SHA-256 {corpus.sha256}).")
    tasks.dispatch()
    return corpus


@transaction.atomic
def add_gold(gold: Gold, *, by: User | None) -> Gold:
    round = gold.round.locked()
    gold.save()
    enqueue_missing_checks(round)
    audit.record(by, round, f"Added the {gold.role} gold {quoted(gold.name)} (SHA-256 {gold.sha256}).")
    tasks.dispatch()
    return gold


@transaction.atomic
def add_seed(run: Submission, system: str, *, by: User | None) -> Submission:
    """Each `system` is a team with a vote of its own. No deadline or quota applies."""
    round = run.round.locked()
    if round.state == Round.State.CLOSED:
        raise Refused("The round is closed.")
    team = Team.objects.filter(name__iexact=" ".join(system.split()), is_seed=True).first()
    if team is None:
        team = Team(name=system, is_seed=True)
        try:
            team.full_clean()
        except ValidationError as error:
            raise Refused(f"{quoted(system)} cannot name a seed system. {error.messages[0]}") from None
        team.save()
    run.team, run.user = team, by
    run.save()
    enqueue_missing_checks(round)
    audit.record(by, round, f"Added the seed run {quoted(str(run), 200)} (SHA-256 {run.sha256}).")
    tasks.dispatch()
    return run


def load_corpus(corpus: Corpus, file: "File[Any]", *, by: User | None) -> Corpus:
    receive(corpus, file)
    return add_corpus(corpus, by=by)


def load_gold(gold: Gold, file: "File[Any]", *, by: User | None) -> Gold:
    receive(gold, file)
    return add_gold(gold, by=by)


def load_seed(run: Submission, system: str, file: "File[Any]", *, by: User | None) -> Submission:
    receive(run, file)
    return add_seed(run, system, by=by)


def transfers_in_progress(round: Round) -> QuerySet[Transfer]:
    longest = timedelta(seconds=settings.UPLOAD_GRACE_SECONDS)
    return round.transfers.filter(
        heartbeat_at__gte=heartbeat.overdue_before(), started_at__gte=timezone.now() - longest
    )


@contextmanager
def arriving(user: User, round: Round, began: datetime | None = None) -> Iterator[Transfer]:
    """Enter this before the request's body is read. The upload's time of receipt is when it `began`."""
    began = began or timezone.now()
    with transaction.atomic():
        round = round.locked()
        transfer = Transfer(round=round, started_at=began, heartbeat_at=timezone.now())
        # One that will be refused must not hold up the round.
        if user.team and not Admission(round, user.team, began).refusal:
            transfer.save()
    row = Transfer.objects.filter(pk=transfer.pk)
    try:
        with heartbeat.beating(lambda: row.update(heartbeat_at=timezone.now())):
            yield transfer
    finally:
        row.delete()


def submit(
    user: User,
    transfer: Transfer,
    file: "File[Any]",
    name: str = "",
    groups: Sequence[str] = (),
    trained_on_silver: bool = False,
    format: str = "",
) -> Submission:
    """Sending a run's latest upload again, as after a lost reply, returns the same submission."""
    submission = Submission(
        round=transfer.round,
        team=team_of(user),
        user=user,
        name=name,
        groups=_known_groups(transfer.round, groups),
        trained_on_silver=trained_on_silver,
        format=format,
        received_at=transfer.started_at,
    )
    with on_disk(file) as path:
        _describe(submission, file, measured := store.measure(path))
        if earlier := _repeated_or_admitted(submission, Round.objects.get(pk=transfer.round_id), transfer):
            return earlier
        store.keep(path, measured)
    with transaction.atomic():
        if earlier := _repeated_or_admitted(submission, transfer.round.locked(), transfer):
            return earlier
        submission.save()
        enqueue(Job.Kind.VALIDATE, submission=submission)
        tasks.dispatch()
    return submission


def _known_groups(round: Round, groups: Sequence[str]) -> list[str]:
    names, wanted = round.semantic_groups.names, {group.strip().upper() for group in groups} - {""}
    if unknown := sorted(wanted - set(names)):
        message = f"The round has no group {quoted(unknown[0])}. Its groups are {', '.join(names)}."
        raise Refused(message, "unknown-group")
    return sorted(wanted)


def _repeated_or_admitted(new: Submission, round: Round, transfer: Transfer) -> Submission | None:
    """The submission that this one repeats, None if it is new and allowed, or else a refusal."""
    same = ("sha256", "groups", "trained_on_silver", "format")
    latest = round.submissions.filter(team=new.team, name=new.name).first()
    is_alive = latest and latest.state != Upload.State.FAILED and not latest.withdrawn_at
    if is_alive and all(getattr(latest, name) == getattr(new, name) for name in same):
        return latest
    if refusal := Admission(round, new.team, new.received_at).refusal:
        raise refusal
    is_awaited = transfers_in_progress(round).filter(pk=transfer.pk).exists()
    if not is_awaited and (lateness := Admission(round, new.team).lateness):
        raise Refused(f"{lateness} The upload began in time, but took too long to arrive.", lateness.code)
    return None
