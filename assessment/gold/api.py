"""Loading gold, which only organisers may do or see."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import accepted, checked, post_action
from assessment.common.pages import user_of
from assessment.common.serializers import ProblemSerializer, api_link, round_field
from assessment.gold.actions import copy_of, load_gold, read_again, state_documents
from assessment.models import Gold
from assessment.rounds.corpus_api import UPLOAD_FIELDS, CorpusUploadSerializer, LoadingViewSet


class DocumentsSerializer(serializers.Serializer[Any]):
    documents = serializers.ChoiceField(
        Gold.Documents.choices,
        default="",
        allow_blank=True,
        help_text="Which documents it stands for. Test gold that cannot list empty documents needs this.",
    )
    ids = serializers.FileField(default=None, help_text="The list of those documents, one id a line.")


class GoldUploadSerializer(CorpusUploadSerializer, DocumentsSerializer):
    language = None  # type: ignore[assignment]
    round = round_field()
    role = serializers.ChoiceField(Gold.Role.choices)


class GoldSerializer(serializers.ModelSerializer[Gold]):
    url = api_link("gold-detail")
    round = serializers.CharField(source="round.slug")
    problems = ProblemSerializer(many=True)

    class Meta:
        model = Gold
        fields = [*UPLOAD_FIELDS, "round", "role", "documents", "receipt"]


class GoldCorpora(LoadingViewSet):
    """For organisers."""

    queryset = Gold.objects.select_related("round")
    serializer_class = GoldSerializer

    @extend_schema(request=GoldUploadSerializer, responses={202: GoldSerializer})
    def create(self, request: Request) -> Response:
        """Add gold to a round, then poll its `url` until `state` is no longer `pending`."""
        file = (given := checked(GoldUploadSerializer, request.data)).pop("file")
        ids = given.pop("ids")
        state_documents(gold := Gold(**given), gold.documents, ids)
        return accepted(self, load_gold(gold, file, by=user_of(request)))

    @post_action(
        DocumentsSerializer,
        GoldSerializer,
        202,
        url_path="read-again",
        parser_classes=[MultiPartParser, FormParser],
    )
    def read_again(self, request: Request, pk: str) -> Response:
        """Have the file read again, as new gold that takes its place, with any choice of documents."""
        gold, given = self.get_object(), checked(DocumentsSerializer, request.data)
        new = copy_of(gold)
        if any(given.values()):
            state_documents(new, **given)
        return accepted(self, read_again(gold, new, by=user_of(request)))
