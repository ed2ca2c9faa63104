"""Mail to teams: that a report is ready, with a link and never a score, or an announcement."""

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db.models import Q
from django.template.loader import render_to_string

from assessment.jobs.queueing import Commit
from assessment.models import Announcement, Entry, Release, Submission, User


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


def send_announcement(announcement: Announcement) -> Commit:
    """To the teams that have uploaded or been approved, in the round or elsewhere in its challenge."""
    round = announcement.round
    entries = Entry.objects.filter(round__in=round.siblings)
    runs = Submission.objects.filter(round__in=round.siblings)
    takes_part = Q(team__in=entries.filter(state=Entry.State.APPROVED).values("team")) | Q(
        team__in=runs.values("team")
    )
    members = User.objects.filter(takes_part, is_active=True, wants_mail=True).exclude(email="")
    page = round.challenge or round
    link = settings.SITE_URL + page.get_absolute_url()
    subject = " ".join(f"{page}: {announcement.title}".split())
    body = f"{announcement.text}\n\n{link}\n"
    send_mass_mail([(subject, body, None, [member.email]) for member in members])
    return lambda: None
