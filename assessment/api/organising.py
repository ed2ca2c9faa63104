"""Loading corpora and gold, which only organisers may do or see."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.actions import uploads
from assessment.api.replies import IsOrganiser, checked
from assessment.api.serializers import FileUploadSerializer, ProblemSerializer
from assessment.models import Corpus, Gold, Round, User

_UPLOAD_FIELDS = ["id", "url", "name", "file_name", "sha256", "size", "format", "state", "problems"]


class CorpusUploadSerializer(FileUploadSerializer):
    name = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="By default the file's."
    )


class GoldUploadSerializer(CorpusUploadSerializer):
    round = serializers.SlugRelatedField("slug", queryset=Round.objects.all())
    role = serializers.ChoiceField(Gold.Role.choices)


class CorpusSerializer(serializers.ModelSerializer[Corpus]):
    url = serializers.HyperlinkedIdentityField(view_name="api:corpus-detail")
    problems = ProblemSerializer(many=True)

    class Meta:
        model = Corpus
        fields = [*_UPLOAD_FIELDS, "documents"]


class GoldSerializer(serializers.ModelSerializer[Gold]):
    url = serializers.HyperlinkedIdentityField(view_name="api:gold-detail")
    round = serializers.CharField(source="round.slug")
    problems = ProblemSerializer(many=True)

    class Meta:
        model = Gold
        fields = [*_UPLOAD_FIELDS, "round", "role", "receipt"]


class _Loading(viewsets.ReadOnlyModelViewSet[Any]):
    permission_classes = [IsOrganiser]
    parser_classes = [MultiPartParser]

    def _received(self, upload: Corpus | Gold) -> Response:
        body = self.get_serializer(upload).data
        return Response(body, status=202, headers={"Location": body["url"]})


class Corpora(_Loading):
    """For organisers. A new round can take any corpus that is accepted."""

    queryset = Corpus.objects.all()
    serializer_class = CorpusSerializer

    @extend_schema(request=CorpusUploadSerializer, responses={202: CorpusSerializer})
    def create(self, request: Request) -> Response:
        """Load a corpus, then poll its `url` until `state` is no longer `pending`."""
        file = (given := checked(CorpusUploadSerializer, request.data)).pop("file")
        return self._received(uploads.load_corpus(Corpus(**given), file, by=cast(User, request.user)))


class GoldCorpora(_Loading):
    """For organisers."""

    queryset = Gold.objects.select_related("round")
    serializer_class = GoldSerializer

    @extend_schema(request=GoldUploadSerializer, responses={202: GoldSerializer})
    def create(self, request: Request) -> Response:
        """Add gold to a round, then poll its `url` until `state` is no longer `pending`."""
        file = (given := checked(GoldUploadSerializer, request.data)).pop("file")
        return self._received(uploads.load_gold(Gold(**given), file, by=cast(User, request.user)))
