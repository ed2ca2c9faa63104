"""Loading a corpus, which only organisers may do or see."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import IsOrganiser, accepted, checked
from assessment.common.pages import user_of
from assessment.common.serializers import FileUploadSerializer, ProblemSerializer, api_link
from assessment.models import Corpus
from assessment.models.rounds import LANGUAGE_CHOICES
from assessment.rounds.corpora import load_corpus

UPLOAD_FIELDS = ["id", "url", "name", "file_name", "sha256", "size", "format", "state", "problems"]


class CorpusUploadSerializer(FileUploadSerializer):
    language = serializers.ChoiceField(
        LANGUAGE_CHOICES, default="en", help_text="It picks the sentence splitter."
    )
    name = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="By default the file's."
    )


class CorpusSerializer(serializers.ModelSerializer[Corpus]):
    url = api_link("corpus-detail")
    problems = ProblemSerializer(many=True)

    class Meta:
        model = Corpus
        fields = [*UPLOAD_FIELDS, "documents"]


class LoadingViewSet(viewsets.ReadOnlyModelViewSet[Any]):
    permission_classes = [IsOrganiser]
    parser_classes = [MultiPartParser]


class Corpora(LoadingViewSet):
    """For organisers. A new round can take any corpus that is accepted."""

    queryset = Corpus.objects.all()
    serializer_class = CorpusSerializer

    @extend_schema(request=CorpusUploadSerializer, responses={202: CorpusSerializer})
    def create(self, request: Request) -> Response:
        """Load a corpus, then poll its `url` until `state` is no longer `pending`."""
        file = (given := checked(CorpusUploadSerializer, request.data)).pop("file")
        return accepted(self, load_corpus(Corpus(**given), file, by=user_of(request)))
