"""The job that tells a team that its report is ready, with a link and never a score."""

from django.conf import settings
from django.core.mail import send_mass_mail
from django.template.loader import render_to_string

from assessment.models import Job, Release, Submission, Worker
from assessment.models.jobs import Commit, JobKind


@JobKind(
    "notice",
    "Send an e-mail about a report",
    Submission,
    against=Release,
    queue=Worker.SHORT,
    ordered_by_subject=True,
)
def send_notice(job: Job, submission: Submission) -> Commit:
    members = submission.team.members.filter(is_active=True, wants_mail=True).exclude(email="")
    if not submission.round.blind:
        link = settings.SITE_URL + submission.reports.get(release=job.against).get_absolute_url()
        body = render_to_string(
            "results/report_mail.txt", {"run": submission, "release": job.against, "link": link}
        )
        subject = " ".join(f"Your report on {submission.name} is ready".split())
        send_mass_mail([(subject, body, None, [member.email]) for member in members])
    return lambda: None
