from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from assessment import access
from assessment.actions import releases
from assessment.formats import FORMATS
from assessment.models import Job
from assessment.views.shortcuts import or_sign_in


def _offer(request: HttpRequest, pk: int) -> access.Offer:
    return access.offer(request.user, get_object_or_404(access.releases(request.user), pk=pk))


def releases_page(request: HttpRequest) -> HttpResponse:
    offers = access.offers(request.user, access.releases(request.user))
    return render(request, "assessment/releases.html", {"offers": offers})


def _disputed(request: HttpRequest, offer: access.Offer) -> list[dict[str, Any]]:
    if not (offer.edition and offer.has_text):
        return []
    renamed = access.renamed_teams(request.user, offer.release)
    return [
        span | {side: sorted(renamed.get(team, team) for team in span[side]) for side in ("teams", "against")}
        for span in offer.edition.disputed
    ]


@or_sign_in
def release_page(request: HttpRequest, pk: int) -> HttpResponse:
    offer = _offer(request, pk)
    missing = {key: format.label for key, format in FORMATS.items() if offer.has_text and not offer.file(key)}
    if offer.edition and (format := request.POST.get("format", "")) in missing:
        releases.prepare_download(offer.edition, format)
        return redirect(offer.release)
    jobs = offer.release.jobs.filter(options__documents=offer.documents).exclude(state=Job.State.DONE)
    states = {job.options["format"]: job.state for job in jobs}
    own = access.reports(request.user).filter(release=pk, submission__team=access.team_id(request.user) or 0)
    context = {
        "release": offer.release,
        "round": offer.release.round,
        "offer": offer,
        "manifest": access.manifest(request.user, offer),
        "missing": [(key, label, states.get(key)) for key, label in missing.items() if offer.edition],
        "is_live": any(state in Job.UNFINISHED for state in states.values()),
        "disputed": _disputed(request, offer),
        "later": offer.release.successor,
        "reports": own.in_brief().order_by("submission__name", "-id"),
    }
    return render(request, "assessment/release.html", context)
