"""Rounds, releases, jobs and uploaded files. None of them can be edited here."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path

from assessment.admin.base import OrganiserAdmin
from assessment.common.downloads import download
from assessment.models import Challenge, Corpus, Gold, Job, Release, Round, Submission, Upload
from assessment.models.jobs import with_subjects


@admin.register(Round)
class RoundAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/round_panel.html"
    list_display = ["title", "state", "corpus", "reference", "public"]
    list_select_related = ["corpus", "reference__round"]
    fields = ["title", "slug", "corpus", "reference", "opened_at", "closed_at", "revealed_at"]


@admin.register(Challenge)
class ChallengeAdmin(OrganiserAdmin):
    """Deleting one leaves its rounds, each on its own."""

    can_delete = True
    list_display = ["title", "slug"]


@admin.register(Release)
class ReleaseAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/release_panel.html"
    list_display = ["__str__", "method_label", "state", "spans", "published_at"]
    list_filter = ["round"]
    list_select_related = ["round"]
    fields = ["round", "method_label", "created_at"]


@admin.register(Job)
class JobAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/job_panel.html"
    list_display = ["__str__", "about", "state", "attempts", "created_at"]
    list_filter = ["state", "kind"]
    ordering = ["-id"]
    fields = ["about", "attempts", "created_at", "heartbeat_at"]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        with_subjects(changelist.result_list)
        return changelist

    def panel(self, row: Job) -> dict[str, Any]:
        return {"is_live": row.state in Job.UNFINISHED}


_FILE_FIELDS = ["file_name", "size", "sha256", "received_at"]


class UploadAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/upload_panel.html"
    list_filter = ["state"]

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
    fields = ["name", *_FILE_FIELDS]
    list_display = ["name", "id", "documents", "state", "received_at"]


@admin.register(Gold)
class GoldAdmin(UploadAdmin):
    fields = ["round", "name", "role", *_FILE_FIELDS]
    list_display = ["name", "round", "role", "state", "received_at"]


@admin.register(Submission)
class SubmissionAdmin(UploadAdmin):
    fields = ["round", "team", "user", "name", *_FILE_FIELDS]
    list_display = ["name", "team", "round", "state", "received_at"]
    list_filter = ["state", "round"]
    list_select_related = ["team", "round"]
    search_fields = ["name", "team__name"]
