from typing import Any, cast

from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from assessment.common.api import IsOrganiser
from assessment.common.steps.api import step_schema, take_step
from assessment.jobs import recovery
from assessment.models import Job, User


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
