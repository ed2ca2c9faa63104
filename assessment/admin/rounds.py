from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path

from assessment.actions import rounds
from assessment.admin.base import OrganiserAdmin, actor
from assessment.models import Corpus, Release, Round, Upload


@admin.register(Round)
class RoundAdmin(OrganiserAdmin):
    can_add = can_change = can_delete = True
    actions_keep_the_log = True
    panel_template = "admin/assessment/round_panel.html"
    list_display = ["title", "state", "corpus", "reference", "public"]
    list_select_related = ["corpus", "reference__round"]
    fieldsets = [
        (None, {"fields": ["title", "slug", "description", "public", "corpus", "reference"]}),
        ("How uploads are read", {"fields": Round.READING_RULES, "classes": ["collapse"]}),
    ]
    steps = {
        "open": (rounds.open_round, "The round is open."),
        "close": (rounds.close_round, "The round is closed."),
        "next": (rounds.open_next_round, "The next round is open."),
    }

    def get_readonly_fields(self, request: HttpRequest, obj: Round | None = None) -> list[str]:
        return obj.fixed_fields if obj else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: Round | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["title"]}

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = {
            "corpus": Corpus.objects.filter(state=Upload.State.ACCEPTED),
            "reference": Release.objects.filter(published_at__isnull=False).select_related("round"),
        }
        return super().formfield_for_foreignkey(db_field, request, queryset=choices[db_field.name], **kwargs)

    def save_model(self, request: HttpRequest, obj: Round, form: Any, change: bool) -> None:
        if change:
            rounds.change_settings(obj, form.changed_data, by=actor(request))
        else:
            rounds.create_round(obj, by=actor(request))

    def panel(self, row: Round) -> dict[str, Any]:
        # Afresh, since a form that failed validation has written its values into the row.
        return {"round": Round.objects.get(pk=row.pk)}

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self._build)
        return [path("<int:pk>/build/", view, name="assessment_round_build"), *super().get_urls()]

    def _build(self, request: HttpRequest, pk: int) -> HttpResponse:
        return redirect("organise:build", get_object_or_404(Round, pk=pk).slug, preserve_request=True)
