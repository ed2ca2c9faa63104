from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path

from assessment.actions import uploads
from assessment.admin.base import OrganiserAdmin, actor
from assessment.downloads import download
from assessment.models import Corpus, Gold, Job, Round, Submission, Upload


class UploadAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/upload_panel.html"
    actions_keep_the_log = True
    own_fields: list[str] = []
    list_filter = ["state"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        named = [name for name in self.own_fields if name != "file"]
        return [*named, "file_name", "size", "sha256", "received_at"] if obj else self.own_fields

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs | ({"form": forms.ModelForm} if obj else {}))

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


class CorpusForm(forms.ModelForm[Corpus]):
    file = forms.FileField(
        help_text="IeXML, PubMed XML or PubTator, plain or gzipped. Annotations in it are ignored."
    )


@admin.register(Corpus)
class CorpusAdmin(UploadAdmin):
    can_add = can_delete = True
    form = CorpusForm
    own_fields = ["name", "file"]
    list_display = ["name", "documents", "state", "received_at"]

    def save_model(self, request: HttpRequest, obj: Corpus, form: CorpusForm, change: bool) -> None:
        uploads.load_corpus(obj, form.cleaned_data["file"], by=actor(request))


class GoldForm(forms.ModelForm[Gold]):
    round = forms.ModelChoiceField(Round.objects.filter(corpus__state=Upload.State.ACCEPTED))
    file = forms.FileField(
        help_text="Annotations on some documents of the round's corpus. Participants never see them."
    )


@admin.register(Gold)
class GoldAdmin(UploadAdmin):
    can_add = can_delete = True
    form = GoldForm
    own_fields = ["round", "name", "role", "file"]
    list_display = ["name", "round", "role", "state", "received_at"]

    def save_model(self, request: HttpRequest, obj: Gold, form: GoldForm, change: bool) -> None:
        uploads.load_gold(obj, form.cleaned_data["file"], by=actor(request))


@admin.register(Submission)
class SubmissionAdmin(UploadAdmin):
    own_fields = ["round", "team", "user", "name"]
    list_display = ["name", "team", "round", "state", "received_at"]
    list_filter = ["state", "round"]
    list_select_related = ["team", "round"]
    search_fields = ["name", "team__name"]
