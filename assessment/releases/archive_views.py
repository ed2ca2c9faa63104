"""Making and fetching a finished round's static archive."""

from django.contrib import messages
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from assessment.common.downloads import download
from assessment.common.pages import showing_outcome, user_of
from assessment.models import Release
from assessment.releases import actions
from assessment.results.jobs.write_archive import is_archive_outdated


def archive(request: HttpRequest, pk: int) -> HttpResponseBase:
    """A POST makes it, and a GET fetches it."""
    release = get_object_or_404(Release.with_gold, pk=pk)
    if request.method == "POST":
        with showing_outcome(request, "The archive is being written."):
            actions.archive(release, by=user_of(request))
        return redirect("organise:round", release.round.slug)
    if not release.archive:
        raise Http404
    if is_archive_outdated(release):
        messages.error(request, "The round has changed since its archive was made. Make the archive again.")
        return redirect("organise:round", release.round.slug)
    return download_archive(request, release)


def download_archive(request: HttpRequest, release: Release) -> HttpResponseBase:
    name = f"{release.round.slug}-archive.zip"
    return download(request, release.archive["sha256"], name, "application/zip")
