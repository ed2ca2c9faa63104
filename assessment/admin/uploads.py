from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path

from assessment.admin.base import OrganiserAdmin
from assessment.common.downloads import download
from assessment.models import Corpus, Gold, Job, Submission, Upload


class UploadAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/upload_panel.html"
    own_fields: list[str] = []
    list_filter = ["state"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*self.own_fields, "file_name", "size", "sha256", "received_at"]

    def panel(self, row: Corpus | Gold | Submission) -> dict[str, Any]:
        return {
            "is_live": row.state == Upload.State.PENDING,
            "failed_jobs": row.jobs.filter(state=Job.State.FAILED, parent=None),
            "file_url": f"admin:assessment_{row._meta.model_name}_file",
        }

    def get_urls(self) -> list[URLPattern]:
        name = f"assessment_{self.model._meta.model_name}_file"
        return [
            path("<int:pk>/file/", self.admin_site.admin_view(self._file), name=name),
            *super().get_urls(),
        ]

    def _file(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        upload = get_object_or_404(self.model, pk=pk)
        return download(request, upload.sha256, upload.file_name, "application/octet-stream")


@admin.register(Corpus)
class CorpusAdmin(UploadAdmin):
    # Only one that no round uses: the others are protected by their rounds' keys.
    can_delete = True
    own_fields = ["name"]
    list_display = ["name", "id", "documents", "state", "received_at"]


@admin.register(Gold)
class GoldAdmin(UploadAdmin):
    own_fields = ["round", "name", "role"]
    list_display = ["name", "round", "role", "state", "received_at"]


@admin.register(Submission)
class SubmissionAdmin(UploadAdmin):
    own_fields = ["round", "team", "user", "name"]
    list_display = ["name", "team", "round", "state", "received_at"]
    list_filter = ["state", "round"]
    list_select_related = ["team", "round"]
    search_fields = ["name", "team__name"]
