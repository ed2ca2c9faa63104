"""Who may see what. Pages, the API, downloads and the admin all ask here."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet

from assessment.formats import FORMATS
from assessment.models import Edition, Entry, Job, Release, Report, Round, Submission, User
from assessment.models.reports import ReportQuerySet

Viewer = User | AnonymousUser


def is_organiser(viewer: Viewer) -> bool:
    return viewer.is_active and viewer.is_staff


def team_id(viewer: Viewer) -> int | None:
    return viewer.team_id if isinstance(viewer, User) else None


def may_reset_password(viewer: Viewer, account: User) -> bool:
    """Never another organiser's, which would be a way to more rights."""
    return is_organiser(viewer) and not (account.is_staff or account.is_superuser)


def _shown_rounds(viewer: Viewer, path: str = "") -> Q:
    opened = Q(**{f"{path}state__in": (Round.State.OPEN, Round.State.CLOSED)})
    return opened if viewer.is_authenticated else opened & Q(**{f"{path}public": True})


def rounds(viewer: Viewer) -> QuerySet[Round]:
    found = Round.objects.select_related("corpus")
    return found if is_organiser(viewer) else found.filter(_shown_rounds(viewer))


def may_read_text(viewer: Viewer, round: Round) -> bool:
    """For a round that the viewer sees: its corpus, and everything that quotes it."""
    if round.share_text or is_organiser(viewer):
        return True
    if (team := team_id(viewer)) is None:
        return False
    entry = Entry.objects.filter(round=round, team=team).values_list("state", flat=True).first()
    return entry == Entry.State.APPROVED if round.needs_approval else entry != Entry.State.DECLINED


def may_see_scores(viewer: Viewer, round: Round) -> bool:
    return not round.blind or is_organiser(viewer)


def _public_parts(viewer: Viewer) -> dict[str, int]:
    return {} if is_organiser(viewer) else Round.objects.public_parts()


def shown_documents(viewer: Viewer, round: Round) -> int:
    """In how many of the corpus's first documents the viewer may see a silver standard."""
    return _public_parts(viewer).get(round.corpus.digest, round.corpus.documents)


def releases(viewer: Viewer) -> QuerySet[Release]:
    """Organisers also see those that are built and not yet published."""
    found = Release.objects.filter(state=Release.State.BUILT).select_related("round__corpus")
    if is_organiser(viewer):
        return found
    return found.filter(_shown_rounds(viewer, "round__"), published_at__isnull=False)


def public_manifest(release: Release) -> dict[str, Any]:
    """Without what would undo a pseudonym or, in a blind round, rank the runs."""
    manifest, is_blind = deepcopy(dict(release.manifest)), release.round.blind
    masked = {
        (run["team"], run["name"]) for run in release.runs if run["name"] == Round.run_code(run["submission"])
    }
    excluded = {(run["team"], run["name"]) for run in release.runs if run.get("exclusion")}
    for run in (*manifest["runs"], *manifest.get("not_voting", ())):
        # The same file may have been sent to another round under the team's true name.
        if (run["team"], run["name"]) in masked:
            run["sha256"] = None
        # An organiser's reason may name other teams and quote scores.
        if (masked or is_blind) and (run["team"], run["name"]) in excluded:
            run["reason"] = "Excluded by the organisers."
    if is_blind:
        manifest["settings"].pop("weights", None)
    return manifest


def manifest(viewer: Viewer, release: Release) -> dict[str, Any]:
    return dict(release.manifest) if is_organiser(viewer) else public_manifest(release)


class Offer:
    """What a viewer may have of a release that they see. It is empty while a worker writes the files."""

    def __init__(self, release: Release, documents: int, edition: Edition | None, has_text: bool) -> None:
        self.release, self.documents, self.edition, self.has_text = release, documents, edition, has_text
        self.is_whole = documents >= release.round.corpus.documents
        stem = f"{release.round.slug}-silver-v{release.version}{'' if self.is_whole else '-public'}"
        self.files: list[dict[str, Any]] = [
            {"format": key, "label": format.label, "name": stem + format.suffix, **edition.files[key]}
            for key, format in FORMATS.items()
            if edition and key in edition.files and (has_text or not format.has_text)
        ]

    def file(self, format: str | None = None) -> dict[str, Any] | None:
        return next((file for file in self.files if format in (None, file["format"])), None)


def offers(viewer: Viewer, shown: Iterable[Release]) -> list[Offer]:
    shown, parts = list(shown), _public_parts(viewer)
    editions = Edition.objects.filter(release__in=shown).defer("disputed", "voters")
    by_size = {(edition.release_id, edition.documents): edition for edition in editions}
    has_text = {round: may_read_text(viewer, round) for round in {release.round for release in shown}}
    sizes = [parts.get(release.round.corpus.digest, release.round.corpus.documents) for release in shown]
    return [
        Offer(release, size, by_size.get((release.pk, size)), has_text[release.round])
        for release, size in zip(shown, sizes, strict=True)
    ]


def offer(viewer: Viewer, release: Release) -> Offer:
    return offers(viewer, [release])[0]


def own_submissions(viewer: Viewer) -> QuerySet[Submission]:
    """Those that the viewer may withdraw or choose. An organiser's own are the seed runs."""
    own = Q(team=team_id(viewer) or 0)
    return Submission.objects.filter(own | Q(team__is_seed=True) if is_organiser(viewer) else own)


def submissions(viewer: Viewer) -> QuerySet[Submission]:
    found = Submission.objects.with_replacement().select_related("round", "team")
    return found if is_organiser(viewer) else found.filter(team=team_id(viewer) or 0)


def reports(viewer: Viewer) -> ReportQuerySet:
    """A report shows only to those who may see the run, the release and the round's scores."""
    found = Report.objects.select_related("submission__team", "submission__round__corpus", "release__round")
    if is_organiser(viewer):
        return found
    return found.filter(
        # A run that was withdrawn in time cost no slot, so its score must stay unknown.
        Q(submission__withdrawn_at=None) | Q(shown_at__isnull=False),
        _shown_rounds(viewer, "release__round__"),
        submission__team=team_id(viewer) or 0,
        submission__round__blind=False,
        release__published_at__isnull=False,
    )


def may_see_examples(viewer: Viewer, report: Report) -> bool:
    """A later round may hide documents that an older report quotes."""
    round = report.submission.round
    return report.examples["documents"] <= shown_documents(viewer, round) and may_read_text(viewer, round)


def unfinished_reports(viewer: Viewer, submission: Submission) -> QuerySet[Job]:
    """The scoring jobs that are under way or have failed."""
    found = submission.jobs.filter(kind=Job.Kind.SCORE, parent=None, release__in=releases(viewer))
    found = found.exclude(state=Job.State.DONE).select_related("release__round")
    return found if may_see_scores(viewer, submission.round) else found.none()


def rankings(viewer: Viewer, round: Round) -> QuerySet[Release]:
    """The releases against which the viewer may see the round's runs ranked, newest first."""
    if not may_see_scores(viewer, round):
        return Release.objects.none()
    wanted = Q(round=round)
    if reference := round.reference:
        wanted |= Q(round=reference.round_id, is_seed=reference.is_seed, published_at__isnull=False)
    return (
        releases(viewer).filter(wanted).select_related(None).select_related("round").defer("runs", "manifest")
    )
