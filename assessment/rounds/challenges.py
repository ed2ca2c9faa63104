from django.db import transaction

from assessment.common import log
from assessment.models import Challenge, User
from harmonizer.core.problems import quoted


@transaction.atomic
def save_challenge(challenge: Challenge, *, by: User | None) -> Challenge:
    verb = "Changed" if challenge.pk else "Created"
    challenge.save()
    log.record(by, None, f"{verb} the challenge {quoted(challenge.title, 200)}.")
    return challenge
