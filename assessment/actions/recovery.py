from assessment import tasks
from assessment.actions import Refused
from assessment.jobs import lifecycle
from assessment.models import Job


def retry(job: Job) -> Job:
    if not lifecycle.retry(job):
        raise Refused("Only a failed job can be retried.")
    tasks.dispatch()
    return job
