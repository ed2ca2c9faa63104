"""Who may see what. Pages, the API, downloads and the admin all ask here."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet

from assessment.models import Entry, Job, Release, Report, Round, Submission, User
from assessment.models.reports import ReportQuerySet

AnyUser = User | AnonymousUser


def is_organiser(user: AnyUser) -> bool:
    return user.is_active and user.is_staff


def team_id(user: AnyUser) -> int | None:
    return user.team_id if isinstance(user, User) else None


def may_reset_password(user: AnyUser, account: User) -> bool:
    """Never another organiser's, which would be a way to more rights."""
    return is_organiser(user) and not (account.is_staff or account.is_superuser)


def _opened(path: str = "") -> Q:
    return Q(**{f"{path}state__in": (Round.State.OPEN, Round.State.CLOSED)})


def _shown_rounds(user: AnyUser, path: str = "") -> Q:
    return _opened(path) if user.is_authenticated else _opened(path) & Q(**{f"{path}public": True})


def rounds(user: AnyUser) -> QuerySet[Round]:
    found = Round.objects.select_related("corpus")
    return found if is_organiser(user) else found.filter(_shown_rounds(user))


def may_read_text(user: AnyUser, round: Round) -> bool:
    """For a round that the user sees: its corpus, and everything that quotes it."""
    if round.share_text or is_organiser(user):
        return True
    if (team := team_id(user)) is None:
        return False
    entry = Entry.objects.filter(round=round, team=team).values_list("state", flat=True).first()
    return entry == Entry.State.APPROVED if round.needs_approval else entry != Entry.State.DECLINED


def may_see_scores(user: AnyUser, round: Round) -> bool:
    return not round.blind or is_organiser(user)


def public_documents(round: Round) -> int:
    """In how many of the corpus's first documents participants may see a silver standard now."""
    return Round.objects.public_parts().get(round.corpus.digest, round.corpus.documents)


def shown_documents(user: AnyUser, round: Round) -> int:
    return round.corpus.documents if is_organiser(user) else public_documents(round)


def releases(user: AnyUser) -> QuerySet[Release]:
    """Organisers also see those that are built and not yet published."""
    found = Release.objects.filter(state=Release.State.BUILT).select_related("round__corpus")
    if is_organiser(user):
        return found
    return found.filter(_shown_rounds(user, "round__"), published_at__isnull=False)


def own_submissions(user: AnyUser) -> QuerySet[Submission]:
    """Those that the user may withdraw or choose. An organiser's own are the seed runs."""
    own = Q(team=team_id(user) or 0)
    return Submission.objects.filter(own | Q(team__is_seed=True) if is_organiser(user) else own)


def submissions(user: AnyUser) -> QuerySet[Submission]:
    found = Submission.objects.with_replacement().select_related("round", "team")
    return found if is_organiser(user) else found.filter(team=team_id(user) or 0)


def reports_for_teams() -> ReportQuerySet:
    """Those that their own team may see: it must see the run, the release and the round's scores."""
    return Report.objects.filter(
        # A run that was withdrawn in time cost no slot, so its score must stay unknown.
        Q(submission__withdrawn_at=None) | Q(shown_at__isnull=False),
        _opened("submission__round__"),
        _opened("release__round__"),
        submission__round__blind=False,
        release__published_at__isnull=False,
    )


def reports(user: AnyUser) -> ReportQuerySet:
    own = reports_for_teams().filter(submission__team=team_id(user) or 0)
    found = Report.objects.all() if is_organiser(user) else own
    return found.select_related("submission__team", "submission__round__corpus", "release__round")


def may_see_examples(user: AnyUser, report: Report) -> bool:
    """A later round may hide documents that an older report quotes."""
    round = report.submission.round
    return report.examples["documents"] <= shown_documents(user, round) and may_read_text(user, round)


def unfinished_reports(user: AnyUser, submission: Submission) -> QuerySet[Job]:
    """The scoring jobs that are under way or have failed."""
    found = submission.jobs.filter(kind=Job.Kind.SCORE, parent=None, release__in=releases(user))
    found = found.exclude(state=Job.State.DONE).select_related("release__round")
    return found if may_see_scores(user, submission.round) else found.none()


def rankings(user: AnyUser, round: Round) -> QuerySet[Release]:
    """The releases against which the user may see the round's runs ranked, newest first."""
    if not may_see_scores(user, round):
        return Release.objects.none()
    wanted = Q(round=round)
    if reference := round.reference:
        wanted |= Q(round=reference.round_id, is_seed=reference.is_seed, published_at__isnull=False)
    return (
        releases(user).filter(wanted).select_related(None).select_related("round").defer("runs", "manifest")
    )
