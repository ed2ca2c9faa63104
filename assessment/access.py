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


def _opened(path: str = "") -> Q:
    return Q(**{f"{path}state__in": (Round.State.OPEN, Round.State.CLOSED)})


def _shown_rounds(viewer: Viewer, path: str = "") -> Q:
    return _opened(path) if viewer.is_authenticated else _opened(path) & Q(**{f"{path}public": True})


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


def public_documents(round: Round) -> int:
    """In how many of the corpus's first documents participants may see a silver standard now."""
    return Round.objects.public_parts().get(round.corpus.digest, round.corpus.documents)


def shown_documents(viewer: Viewer, round: Round) -> int:
    return round.corpus.documents if is_organiser(viewer) else public_documents(round)


def releases(viewer: Viewer) -> QuerySet[Release]:
    """Organisers also see those that are built and not yet published."""
    found = Release.objects.filter(state=Release.State.BUILT).select_related("round__corpus")
    if is_organiser(viewer):
        return found
    return found.filter(_shown_rounds(viewer, "round__"), published_at__isnull=False)


def _later_pseudonyms(release: Release) -> dict[tuple[str, str], tuple[str, str]]:
    """For each team and run as the release names it, the codes that the round has given it since."""
    if not (round := release.round).pseudonyms:
        return {}
    uploads = round.submissions.select_related("team").defer("stored", "receipt").in_bulk()
    names = {}
    for run in release.runs:
        upload = uploads[run["submission"]]
        names[run["team"], run["name"]] = round.public_names(upload.pk, upload.name, upload.team)
    return {old: new for old, new in names.items() if old != new}


def renamed_teams(viewer: Viewer, release: Release) -> dict[str, str]:
    """The teams in a release that the viewer's pages must call by another name."""
    return {} if is_organiser(viewer) else {old[0]: new[0] for old, new in _later_pseudonyms(release).items()}


def public_manifest(release: Release) -> dict[str, Any]:
    """Without what would undo a pseudonym or, in a blind round, rank the runs."""
    manifest, is_blind, renamed = (
        deepcopy(dict(release.manifest)),
        release.round.blind,
        _later_pseudonyms(release),
    )
    masked = set(renamed) | {
        (run["team"], run["name"]) for run in release.runs if run["name"] == Round.run_code(run["submission"])
    }
    excluded = {(run["team"], run["name"]) for run in release.runs if run.get("exclusion")}
    for run in (*manifest["runs"], *manifest.get("not_voting", ())):
        names = run["team"], run["name"]
        # The same file may have been sent to another round under the team's true name.
        if names in masked:
            run["sha256"] = None
        # An organiser's reason may name other teams and quote scores.
        if (masked or is_blind) and names in excluded:
            run["reason"] = "Excluded by the organisers."
        run["team"], run["name"] = renamed.get(names, names)
    if renamed:
        # They were in the order of the true names, and so were the weights.
        for key in {"runs", "not_voting"} & manifest.keys():
            manifest[key].sort(key=lambda run: (run["team"], run["name"]))
    if is_blind or renamed:
        manifest["settings"].pop("weights", None)
    return manifest


class Offer:
    """What a viewer may have of a release that they see. It is empty while a worker writes the files."""

    def __init__(
        self, release: Release, documents: int, edition: Edition | None, *, has_text: bool, public: int
    ) -> None:
        self.release, self.documents, self.edition, self.has_text = release, documents, edition, has_text
        self.is_whole = documents >= release.round.corpus.documents
        self.hidden_documents = max(documents - public, 0)
        mark = "-with-hidden-part" if self.hidden_documents else "" if self.is_whole else "-public"
        self.files: list[dict[str, Any]] = [
            {"format": key, "label": format.label, "name": release.file_stem + mark + format.suffix}
            | edition.files[key]
            for key, format in FORMATS.items()
            if edition and key in edition.files and (has_text or not format.has_text)
        ]

    def file(self, format: str | None = None) -> dict[str, Any] | None:
        return next((file for file in self.files if format in (None, file["format"])), None)

    def described(self, manifest: dict[str, Any]) -> dict[str, Any]:
        """The manifest with the digest of the file on offer, and that of the whole where it is another."""
        if (file := self.file()) is None or file["sha256"] == manifest["sha256"]:
            return manifest
        whole = {key: manifest[key] for key in ("sha256", "size")}
        own = {key: file[key] for key in ("sha256", "size", "format")}
        return manifest | own | {"documents": self.documents, "whole": whole}


def manifest(viewer: Viewer, offer: Offer) -> dict[str, Any]:
    release = offer.release
    return offer.described(dict(release.manifest) if is_organiser(viewer) else public_manifest(release))


def _public_size(round: Round, parts: dict[str, int]) -> int:
    size = parts.get(round.corpus.digest, round.corpus.documents)
    # A draft hides nothing from anyone yet, but its files are marked for what it will hide.
    return min(size, round.public_documents or size) if round.state == Round.State.DRAFT else size


def offers(viewer: Viewer, shown: Iterable[Release], *, public_part: bool = False) -> list[Offer]:
    """Organisers get the whole, unless they ask for the `public_part`."""
    shown, parts = list(shown), Round.objects.public_parts()
    editions = Edition.objects.filter(release__in=shown).defer("disputed", "voters")
    by_size = {(edition.release_id, edition.documents): edition for edition in editions}
    has_text = {round: may_read_text(viewer, round) for round in {release.round for release in shown}}
    found = []
    for release in shown:
        public = _public_size(round := release.round, parts)
        size = round.corpus.documents if is_organiser(viewer) and not public_part else public
        edition = by_size.get((release.pk, size))
        found.append(Offer(release, size, edition, has_text=has_text[round], public=public))
    return found


def offer(viewer: Viewer, release: Release, *, public_part: bool = False) -> Offer:
    return offers(viewer, [release], public_part=public_part)[0]


def own_submissions(viewer: Viewer) -> QuerySet[Submission]:
    """Those that the viewer may withdraw or choose. An organiser's own are the seed runs."""
    own = Q(team=team_id(viewer) or 0)
    return Submission.objects.filter(own | Q(team__is_seed=True) if is_organiser(viewer) else own)


def submissions(viewer: Viewer) -> QuerySet[Submission]:
    found = Submission.objects.with_replacement().select_related("round", "team")
    return found if is_organiser(viewer) else found.filter(team=team_id(viewer) or 0)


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


def reports(viewer: Viewer) -> ReportQuerySet:
    own = reports_for_teams().filter(submission__team=team_id(viewer) or 0)
    found = Report.objects.all() if is_organiser(viewer) else own
    return found.select_related("submission__team", "submission__round__corpus", "release__round")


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
