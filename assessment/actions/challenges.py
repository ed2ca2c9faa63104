from django.db import transaction

from assessment.actions import audit
from assessment.models import Challenge, User
from harmonizer.problems import quoted


@transaction.atomic
def save_challenge(challenge: Challenge, *, by: User | None) -> Challenge:
    verb = "Changed" if challenge.pk else "Created"
    challenge.save()
    audit.record(by, None, f"{verb} the challenge {quoted(challenge.title, 200)}.")
    return challenge
