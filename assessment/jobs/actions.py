from django.db import transaction

from assessment.common import log
from assessment.jobs import lifecycle, tasks
from assessment.models import Job, User
from assessment.refusals import Refused


@transaction.atomic
def retry(job: Job, *, by: User | None) -> Job:
    if not lifecycle.retry(job):
        raise Refused("Only a failed job can be retried.", "not-failed")
    log.record(by, job.round, f"Retried a job. {job}: {job.about}.")
    tasks.dispatch()
    return job
