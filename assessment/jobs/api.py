from typing import Any

from rest_framework import mixins, serializers, viewsets

from assessment.common.api import IsOrganiser
from assessment.models import Job
from assessment.models.jobs import with_subjects


class JobSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    about = serializers.CharField()
    cause = serializers.CharField()


class FailedJobs(mixins.ListModelMixin, viewsets.GenericViewSet[Job]):
    """For organisers: the jobs that a fault of the server stopped."""

    queryset = Job.objects.filter(parent=None)
    serializer_class = JobSerializer
    permission_classes = [IsOrganiser]

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(state=Job.State.FAILED) if self.action == "list" else queryset

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return with_subjects(super().paginate_queryset(queryset) or ())
