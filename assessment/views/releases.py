from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from assessment import access, viewer
from assessment.views.documents import asked_document
from assessment.views.shortcuts import or_sign_in


def _offer(request: HttpRequest, pk: int) -> access.Offer:
    return access.offer(request.user, get_object_or_404(access.releases(request.user), pk=pk))


def releases_page(request: HttpRequest) -> HttpResponse:
    offers = access.offers(request.user, access.releases(request.user))
    return render(request, "assessment/releases.html", {"offers": offers})


@or_sign_in
def release_page(request: HttpRequest, pk: int) -> HttpResponse:
    offer = _offer(request, pk)
    own = access.reports(request.user).filter(release=pk, submission__team=access.team_id(request.user) or 0)
    context = {
        "release": offer.release,
        "round": offer.release.round,
        "offer": offer,
        "disputed": offer.edition.disputed if offer.edition and offer.has_text else [],
        "later": offer.release.published_versions.filter(version__gt=offer.release.version).first(),
        "reports": own.in_brief().order_by("submission__name", "-id"),
    }
    return render(request, "assessment/release.html", context)


@or_sign_in
def release_documents(request: HttpRequest, pk: int) -> HttpResponse:
    if (offer := _offer(request, pk)).edition is None:
        raise Http404
    number, context = asked_document(request, offer.release.round)
    context |= {"release": offer.release, "page": viewer.voted(offer.release, offer.edition.voters, number)}
    return render(request, "assessment/release_documents.html", context)
