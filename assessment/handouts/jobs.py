"""The jobs that check hand-outs and mail announcements."""

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db.models import Q

from assessment.loading import open_corpus
from assessment.models import Announcement, Corpus, Entry, Handout, Job, Submission, User, Worker
from assessment.models.jobs import Commit, JobKind
from assessment.storage import store
from assessment.visibility.hiding import document_keys
from harmonizer.ingest.annotated_documents import annotated_documents


def _keys_of(digest: str, corpus: Corpus) -> str:
    with store.as_path(digest) as path, document_keys() as keys:
        for id, text in annotated_documents(path, open_corpus(corpus)):
            keys.add_text(id, text)
        return keys.save()


@JobKind("handouts", "Look for annotations in files to hand out", Corpus, queue=Worker.SHORT)
def check_handouts(job: Job, corpus: Corpus) -> Commit:
    """Finds out which documents the files that a round hands out annotate."""
    unchecked = Handout.objects.filter(round=job.options["round"], round__corpus=corpus, keys_sha256="")
    found = {handout.pk: _keys_of(handout.sha256, corpus) for handout in unchecked}

    def commit() -> None:
        for pk, keys in found.items():
            unchecked.filter(pk=pk).update(keys_sha256=keys)

    return commit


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
