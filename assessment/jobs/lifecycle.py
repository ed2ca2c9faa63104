"""A job from claim to outcome. Every change of state is conditional, so each outcome is recorded once."""

import logging
import time
import traceback

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from assessment.jobs import work
from assessment.jobs.heartbeat import beating, overdue_before
from assessment.jobs.queueing import Commit, update, updating
from assessment.models import Job, Upload
from assessment.results.jobs import score_run
from harmonizer import InputError

logger = logging.getLogger(__name__)
_EXTRA_ATTEMPTS = 3


def next_up_to(job_id: int) -> int | None:
    """The first job in this one's queue, which may be itself. None once this one is no longer queued."""
    queued = Job.objects.filter(state=Job.State.QUEUED)
    if not (queue := queued.filter(pk=job_id).with_queue().values_list("queue", flat=True).first()):
        return None
    # One that has met a fault waits for its own message, which gives the fault time to pass.
    ready = queued.filter(Q(error="") | Q(pk=job_id))
    return ready.in_queue(queue).values_list("pk", flat=True).first()


def run(job_id: int) -> None:
    if (job := claim(job_id)) is None:
        return

    def note(done: int, total: int) -> None:
        job.progress = done / total if total else None

    def beat() -> None:
        for own in jobs:
            _claimed(own).update(heartbeat_at=timezone.now(), progress=job.progress)

    name = job.analysis.kind if job.analysis else job.kind
    start, jobs = time.process_time(), [job]
    try:
        jobs.extend(filter(None, map(claim, score_run.companions(job))))
        with beating(beat):
            try:
                for own, commit in zip(jobs, work.do_together(jobs, note), strict=True):
                    finish(own, commit)
            except InputError as error:
                # Only a whole job that reads someone's file, or trains on them, can find fault with input.
                if job.subject is None or job.kind == Job.Kind.BUILD:
                    raise
                problems = [problem.as_dict() for problem in error.problems]
                rejected = {
                    "state": Upload.State.REJECTED,
                    "problems": problems,
                    "unlisted_problems": error.unlisted,
                }
                finish(job, updating(job.subject, **rejected))
    except Exception:
        logger.exception("Job %s failed on attempt %s", job.pk, job.attempts)
        for own in jobs:
            _give_back(own, _claimed(own), traceback.format_exc(), resend_at_once=False)
    name += "" if job.shard is None else " part"
    logger.info("Job %s (%s) took %.3f s of processor time", job.pk, name, time.process_time() - start)


def claim(job_id: int) -> Job | None:
    with transaction.atomic():
        queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
        if queued.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat_at=timezone.now()):
            return Job.objects.get(pk=job_id)
    return None


def _claimed(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)


@transaction.atomic
def finish(job: Job, commit: Commit) -> None:
    parent = _locked_parent(job)
    if not _claimed(job).update(state=Job.State.DONE, error=""):
        return
    commit()
    # They are added up now, and a big round's would fill the database.
    job.parts.update(result={})
    if (
        parent
        and parent.state == Job.State.WAITING
        and not parent.parts.exclude(state=Job.State.DONE).exists()
    ):
        update(parent, state=Job.State.QUEUED)


def _locked_parent(job: Job) -> Job | None:
    """Parts end one at a time, so that the last of them knows it is the last."""
    return (
        Job.objects.select_for_update(no_key=True).filter(pk=job.parent_id).first() if job.parent_id else None
    )


@transaction.atomic
def _give_back(job: Job, claim: QuerySet[Job], error: str, *, resend_at_once: bool) -> None:
    """Queue the job again or, after its last attempt, show the fault as ours."""
    parent, error = _locked_parent(job), error.replace("\0", "")
    if job.attempts < job.attempts_allowed:
        # Marked as just sent, it waits for a sweep, which gives a passing fault time to pass.
        claim.update(state=Job.State.QUEUED, error=error, sent_at=None if resend_at_once else timezone.now())
    elif claim.update(state=Job.State.FAILED, error=error):
        if parent:
            update(parent, state=Job.State.FAILED, error=error)
        if job.subject:
            update(job.subject, state=Upload.State.FAILED)
        # For good: the team may spend the slot before an organiser retries the job.
        if job.submission and not job.submission.reports.exists():
            update(job.submission, slot_returned=True)


def requeue_lost() -> None:
    """Take back the jobs whose workers have stopped beating."""
    silent = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=overdue_before())
    for job in silent:
        error = "The worker stopped without finishing. It may have been killed for lack of memory."
        _give_back(job, silent & _claimed(job), error, resend_at_once=True)


@transaction.atomic
def retry(job: Job) -> bool:
    """Give a failed job, or the failed shards of one, new attempts."""
    job = _locked_parent(job) or Job.objects.select_for_update(no_key=True).get(pk=job.pk)
    if job.state != Job.State.FAILED:
        return False
    again = {"attempts_allowed": F("attempts") + _EXTRA_ATTEMPTS, "sent_at": None, "error": ""}
    job.parts.filter(state=Job.State.FAILED).update(state=Job.State.QUEUED, **again)
    is_waiting = job.parts.exclude(state=Job.State.DONE).exists()
    update(job, state=Job.State.WAITING if is_waiting else Job.State.QUEUED, **again)
    if job.subject:
        update(job.subject, state=Upload.State.PENDING)
    return True
