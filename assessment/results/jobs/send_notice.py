"""Mail to teams: that a report is ready, with a link and never a score, or an announcement."""

from django.conf import settings
from django.core.mail import send_mass_mail
from django.template.loader import render_to_string

from assessment.jobs.queueing import Commit
from assessment.models import Release, Submission


def send_notice(submission: Submission, release: Release) -> Commit:
    members = submission.team.members.filter(is_active=True, wants_mail=True).exclude(email="")
    if not submission.round.blind:
        link = settings.SITE_URL + submission.reports.get(release=release).get_absolute_url()
        body = render_to_string(
            "results/report_mail.txt", {"run": submission, "release": release, "link": link}
        )
        subject = " ".join(f"Your report on {submission.name} is ready".split())
        send_mass_mail([(subject, body, None, [member.email]) for member in members])
    return lambda: None
