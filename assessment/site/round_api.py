from typing import cast

from django.db.models import QuerySet
from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.accounts import teams
from assessment.common.api import GZIP, checked, download_action, file_refusal, no_text, query, refusal
from assessment.common.downloads import attachment, download
from assessment.common.serializers import RefusalSerializer
from assessment.handouts.serializers import AnnouncementSerializer, HandoutSerializer
from assessment.models import Round, Upload, User
from assessment.refusals import Refused
from assessment.results import exports
from assessment.results.leaderboard import Leaderboard, default_release
from assessment.rounds import samples, uploads
from assessment.rounds.serializers import RoundSerializer
from assessment.storage.formats import CORPUS_FORMATS
from assessment.submissions.admission import Admission, team_of
from assessment.submissions.serializers import EntrySerializer
from assessment.visibility import access

_CorpusQuery = query(CORPUS_FORMATS, with_release=False)
_ResultsQuery = query(exports.RESULTS)


class Rounds(viewsets.ReadOnlyModelViewSet[Round]):
    """The rounds that you may see, newest first."""

    serializer_class = RoundSerializer
    lookup_field = "slug"
    lookup_value_regex = "[-a-zA-Z0-9_]+"

    def get_queryset(self) -> QuerySet[Round]:
        return access.rounds(self.request.user)

    def _loaded_round(self) -> Round:
        if (round := self.get_object()).corpus.state != Upload.State.ACCEPTED:
            raise Http404
        return round

    @extend_schema(parameters=[_CorpusQuery], responses=GZIP)
    @download_action
    def corpus(self, request: Request, slug: str) -> HttpResponseBase:
        """The corpus, by default as gzipped inline IeXML. Supports Range and ETag.

        The first request for another format has it written, and is answered 404 with `file-pending`.
        """
        if not access.may_read_text(request.user, round := self._loaded_round()):
            return no_text()
        if (format := checked(_CorpusQuery, request.query_params).get("as", "iexml")) == "iexml":
            return download(request._request, round.corpus.download_sha256, f"{slug}-corpus.xml.gz")
        try:
            file = uploads.corpus_file(round.corpus, format)
        except Refused as error:
            return file_refusal(error)
        return download(
            request._request,
            file["sha256"],
            f"{slug}-corpus{file.get('suffix', '')}",
            "application/octet-stream",
        )

    @extend_schema(responses=HandoutSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def handouts(self, request: Request, slug: str) -> Response:
        """The guidelines, gold and baselines that the organisers hand out."""
        shown = access.handouts(request.user, self.get_object())
        return Response(HandoutSerializer(shown, many=True, context={"request": request}).data)

    @extend_schema(responses=AnnouncementSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def announcements(self, request: Request, slug: str) -> Response:
        """Those of the round and of its challenge, newest first."""
        shown = access.announcements(request.user, self.get_object().siblings)
        return Response(AnnouncementSerializer(shown, many=True).data)

    @extend_schema(responses={(200, "application/xml"): OpenApiTypes.STR})
    @download_action
    def sample(self, request: Request, slug: str) -> HttpResponseBase:
        """A small upload that is valid in this round."""
        if not access.may_read_text(request.user, round := self._loaded_round()):
            return no_text()
        reference = access.releases(request.user).filter(pk=round.reference_id or 0).first()
        text = samples.sample(round, reference, access.shown_documents(request.user, round))
        return attachment(text, f"{slug}-sample.xml", "application/xml")

    @extend_schema(parameters=[_ResultsQuery], responses={200: OpenApiTypes.OBJECT, 404: RefusalSerializer})
    @download_action
    def results(self, request: Request, slug: str) -> HttpResponseBase:
        """The leaderboards of all groups, as JSON, CSV or LaTeX."""
        round, asked = self.get_object(), checked(_ResultsQuery, request.query_params)
        if not access.may_see_scores(request.user, round):
            return refusal("blind", "The round is blind: only organisers see its scores.", 404)
        releases = access.rankings(request.user, round)
        release = default_release(
            round, releases.filter(pk=asked["release"]) if "release" in asked else releases
        )
        if release is None:
            return refusal(
                "no-reference", "There is no gold or silver standard to rank the runs against.", 404
            )
        export = exports.RESULTS[kind := asked.get("as", "json")]
        text = export.render(Leaderboard(round, release, request.user))
        return attachment(text, f"{slug}-results.{kind}", export.media_type)

    @extend_schema(request=None, responses={200: EntrySerializer, 409: RefusalSerializer})
    @action(detail=True, methods=["get", "post"], permission_classes=[IsAuthenticated])
    def entry(self, request: Request, slug: str) -> Response:
        """Your team's deadline, slots and approval. A POST asks the organisers for approval."""
        round, team = self.get_object(), team_of(cast(User, request.user))
        if request.method == "POST":
            teams.ask_to_enter(round, team)
        return Response(EntrySerializer(Admission(round, team)).data)
