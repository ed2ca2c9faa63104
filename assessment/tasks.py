"""The Celery side. A message carries only a job's id, so losing or repeating one does no harm."""

import logging
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from typing import Any

from celery import current_app, shared_task, signals
from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper, QuerySet
from django.utils import timezone

from assessment import heartbeat, store
from assessment.jobs import lifecycle
from assessment.models import Job, Worker

logger = logging.getLogger(__name__)

_QUEUES = (Worker.SHORT, Worker.LONG)
_reporting = ExitStack()
_RESENT_PER_SWEEP = 200


@shared_task(name="calbc.run_job")
def run_job(job_id: int) -> None:
    lifecycle.run(job_id)
    dispatch()


@signals.worker_ready.connect
def _start_reporting(sender: Any, **_: Any) -> None:
    """From a thread, so that a worker in a long job does not look dead."""
    report = partial(heartbeat.report_for, list(sender.app.amqp.queues.consume_from))
    _reporting.enter_context(heartbeat.beating(report))
    report()
    store.clear_stale_scratch()


def dispatch() -> None:
    """Tell the workers of new jobs, once the transaction that made them has committed."""
    unsent = Job.objects.filter(state=Job.State.QUEUED, sent_at=None)
    transaction.on_commit(lambda: _send(unsent), robust=True)


def sweep() -> None:
    """Recover work that a dead worker or the broker has lost."""
    heartbeat.report_for([Worker.SCHEDULER])
    Worker.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1)).delete()
    store.clear_stale_scratch()
    lifecycle.requeue_lost()
    dispatch()
    overdue = Job.objects.filter(state=Job.State.QUEUED, sent_at__lt=heartbeat.overdue_before())
    _send(overdue[:_RESENT_PER_SWEEP])


def _send(jobs: QuerySet[Job]) -> None:
    for job_id, is_short in list(jobs.values_list("pk", ExpressionWrapper(Job.IS_SHORT, BooleanField()))):
        try:
            run_job.apply_async([job_id], queue=Worker.SHORT if is_short else Worker.LONG)
        except Exception as error:
            # Each broker has errors of its own. The row stays queued, so the next sweep tries again.
            logger.warning("The broker did not take job %s: %s", job_id, error)
            return
        Job.objects.filter(pk=job_id).update(sent_at=timezone.now())


def declare_queues() -> list[str]:
    """The embedded broker creates its tables on first use, which fails if two processes do it at once."""
    with current_app.connection_for_write() as connection:
        if connection.transport.driver_type == "sql":
            for queue in _QUEUES:
                connection.default_channel.queue_declare(queue)
    return list(_QUEUES)
