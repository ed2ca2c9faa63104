"""Loading corpora and gold, which only organisers may do or see."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.actions import handouts, recovery, uploads
from assessment.actions.gold import copy_of, load_gold, read_again, remove_gold, state_documents
from assessment.api.replies import IsOrganiser, checked
from assessment.api.serializers import FileUploadSerializer, ProblemSerializer, RefusalSerializer
from assessment.api.steps import step_schema, take_step
from assessment.models import Corpus, Gold, Job, Round, User
from assessment.models.rounds import LANGUAGE_CHOICES

_UPLOAD_FIELDS = ["id", "url", "name", "file_name", "sha256", "size", "format", "state", "problems"]


class CorpusUploadSerializer(FileUploadSerializer):
    language = serializers.ChoiceField(
        LANGUAGE_CHOICES, default="en", help_text="It picks the sentence splitter."
    )
    name = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="By default the file's."
    )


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
        fields = [*_UPLOAD_FIELDS, "round", "role", "documents", "receipt"]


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
        ids = given.pop("ids")
        state_documents(gold := Gold(**given), gold.documents, ids)
        return self._received(load_gold(gold, file, by=cast(User, request.user)))

    @extend_schema(request=DocumentsSerializer, responses={202: GoldSerializer, 409: RefusalSerializer})
    @action(
        detail=True, methods=["post"], url_path="read-again", parser_classes=[MultiPartParser, FormParser]
    )
    def read_again(self, request: Request, pk: str) -> Response:
        """Have the file read again, as new gold that takes its place, with any choice of documents."""
        gold, given = self.get_object(), checked(DocumentsSerializer, request.data)
        new = copy_of(gold)
        if any(given.values()):
            state_documents(new, **given)
        return self._received(read_again(gold, new, by=cast(User, request.user)))

    @step_schema()
    def destroy(self, request: Request, pk: str) -> Response:
        """Remove gold that does not rank an opened round."""
        gold, by = self.get_object(), cast(User, request.user)
        return take_step(request, lambda confirmed: remove_gold(gold, by=by, confirmed=confirmed))

    @step_schema()
    @action(detail=True, methods=["post"], url_path="hand-out")
    def hand_out(self, request: Request, pk: str) -> Response:
        """Let teams download it. If it ranks the runs, they also get their full reports."""
        gold, by = self.get_object(), cast(User, request.user)
        return take_step(request, lambda confirmed: handouts.hand_out(gold, by=by, confirmed=confirmed))


class JobSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    about = serializers.CharField()
    cause = serializers.CharField()


class FailedJobs(mixins.ListModelMixin, viewsets.GenericViewSet[Job]):
    """For organisers: the jobs that a fault of the server stopped."""

    queryset = Job.objects.filter(parent=None).select_related(*Job.ABOUT)
    serializer_class = JobSerializer
    permission_classes = [IsOrganiser]

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(state=Job.State.FAILED) if self.action == "list" else queryset

    @step_schema()
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Queue the job again."""
        job = self.get_object()
        return take_step(request, lambda _: recovery.retry(job, by=cast(User, request.user)))
