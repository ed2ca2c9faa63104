"""Rounds and challenges, and a round's corpus and sample upload."""

from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework import mixins, serializers
from rest_framework.request import Request

from assessment.common.api import (
    GZIP,
    ChallengeViewSet,
    RoundViewSet,
    checked,
    download_action,
    download_query,
    file_refusal,
    text_withheld,
)
from assessment.common.downloads import attachment, download
from assessment.models import Challenge, Round, Upload
from assessment.refusals import Refused
from assessment.rounds import samples
from assessment.rounds.corpora import corpus_file
from assessment.rounds.serializers import RoundSerializer
from assessment.storage.formats import CORPUS_FORMATS
from assessment.visibility import access

_CorpusQuery = download_query(CORPUS_FORMATS)


class Rounds(mixins.ListModelMixin, mixins.RetrieveModelMixin, RoundViewSet):
    """The rounds that you may see, newest first."""

    serializer_class = RoundSerializer

    def _loaded_round(self) -> Round:
        if (round := self.get_object()).corpus.state != Upload.State.ACCEPTED:
            raise Http404
        return round

    @download_action(GZIP, _CorpusQuery)
    def corpus(self, request: Request, slug: str) -> HttpResponseBase:
        """The corpus, by default as gzipped inline IeXML. Supports Range and ETag.

        The first request for another format has it written, and is answered 404 with `file-pending`.
        """
        if not access.may_read_text(request.user, round := self._loaded_round()):
            return text_withheld()
        if (format := checked(_CorpusQuery, request.query_params).get("as", "iexml")) == "iexml":
            return download(request._request, round.corpus.download_sha256, f"{slug}-corpus.xml.gz")
        try:
            file = corpus_file(round.corpus, format)
        except Refused as error:
            return file_refusal(error)
        name = f"{slug}-corpus{file.get('suffix', '')}"
        return download(request._request, file["sha256"], name, "application/octet-stream")

    @download_action({(200, "application/xml"): OpenApiTypes.STR})
    def sample(self, request: Request, slug: str) -> HttpResponseBase:
        """A small upload that is valid in this round."""
        if not access.may_read_text(request.user, round := self._loaded_round()):
            return text_withheld()
        reference = access.releases(request.user).filter(pk=round.reference_id or 0).first()
        text = samples.sample(round, reference, access.shown_documents(request.user, round))
        return attachment(text, f"{slug}-sample.xml", "application/xml")


class ChallengeSerializer(serializers.ModelSerializer[Challenge]):
    rounds = serializers.SerializerMethodField(help_text="The slugs of its tracks and phases.")

    class Meta:
        model = Challenge
        fields = ["slug", "title", "description", "rounds"]

    def get_rounds(self, challenge: Challenge) -> list[str]:
        shown = access.rounds(self.context["request"].user).filter(challenge=challenge)
        return list(shown.order_by("id").values_list("slug", flat=True))


class Challenges(mixins.ListModelMixin, mixins.RetrieveModelMixin, ChallengeViewSet):
    """Rounds that belong together, as tracks and phases."""

    serializer_class = ChallengeSerializer
