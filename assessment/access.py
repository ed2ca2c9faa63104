"""Who may see what. Pages, the API, downloads and the admin all ask here."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet

from assessment.models import Job, Release, Report, Round, Submission, User

Viewer = User | AnonymousUser


def is_organiser(viewer: Viewer) -> bool:
    return viewer.is_active and viewer.is_staff


def rounds(viewer: Viewer) -> QuerySet[Round]:
    found = Round.objects.select_related("corpus")
    if is_organiser(viewer):
        return found
    found = found.exclude(state=Round.State.DRAFT)
    return found if viewer.is_authenticated else found.filter(public=True)


def releases(viewer: Viewer) -> QuerySet[Release]:
    """Organisers also see those that are built and not yet published."""
    found = Release.objects.filter(state=Release.State.BUILT, round__in=rounds(viewer)).select_related(
        "round"
    )
    return found if is_organiser(viewer) else found.filter(published_at__isnull=False)


def submissions(viewer: Viewer) -> QuerySet[Submission]:
    found = Submission.objects.with_replacement().select_related("round", "team")
    if is_organiser(viewer):
        return found
    return found.filter(team=viewer.team_id) if isinstance(viewer, User) and viewer.team_id else found.none()


def reports(viewer: Viewer) -> QuerySet[Report]:
    """A report quotes its release, so it shows only to those who may see both the run and the release."""
    found = Report.objects.filter(submission__in=submissions(viewer), release__in=releases(viewer))
    return found.select_related("submission__team", "submission__round", "release__round")


def unfinished_reports(viewer: Viewer, submission: Submission) -> QuerySet[Job]:
    """The scoring jobs that are under way or have failed."""
    found = submission.jobs.filter(kind=Job.Kind.SCORE, parent=None, release__in=releases(viewer))
    return found.exclude(state=Job.State.DONE).select_related("release__round")
