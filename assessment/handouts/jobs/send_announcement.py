"""The job that mails an announcement to the teams."""

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db.models import Q

from assessment.models import Announcement, Entry, Job, Submission, User, Worker
from assessment.models.jobs import Commit, JobKind


@JobKind("announce", "Mail an announcement", Announcement, queue=Worker.MEDIUM)
def send_announcement(job: Job, announcement: Announcement) -> Commit:
    """To the teams that have uploaded or been approved, in the round or elsewhere in its challenge."""
    round = announcement.round
    approved = Entry.objects.filter(round__in=round.siblings, state=Entry.State.APPROVED)
    runs = Submission.objects.filter(round__in=round.siblings)
    takes_part = Q(team__in=approved.values("team")) | Q(team__in=runs.values("team"))
    members = User.objects.filter(takes_part, is_active=True, wants_mail=True).exclude(email="")
    page = round.challenge or round
    link = settings.SITE_URL + page.get_absolute_url()
    subject = " ".join(f"{page}: {announcement.title}".split())
    body = f"{announcement.text}\n\n{link}\n"
    send_mass_mail([(subject, body, None, [member.email]) for member in members])
    return lambda: None
