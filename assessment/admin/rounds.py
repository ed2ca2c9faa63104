from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path

from assessment.actions import Refused, releases, rounds
from assessment.admin.base import OrganiserAdmin, admin_url
from assessment.models import Corpus, Job, Release, Round, Upload
from harmonizer import InputError
from harmonizer.methods.consensus import parse_votes

_READING_RULES = ("groups", "labels", "default_group", "trim", "stop_words")


class BuildForm(forms.Form):
    method = forms.ChoiceField(
        choices=[
            (Release.Method.CONSENSUS, "Consensus: the spans that enough teams support"),
            (Release.Method.UNION, "Union: every span that lies inside no other"),
            (Release.Method.TOTUM, "Totum: a CRF trained on the round's training gold"),
            (Release.Method.TOTUM_ID, "TotumID: the same, but it adds no spans and keeps concepts"),
        ],
        initial=Release.Method.CONSENSUS,
        widget=forms.RadioSelect,
    )
    votes = forms.CharField(
        initial="2", help_text="A number of teams, or a share of those in the group, such as 50%."
    )
    agree = forms.ChoiceField(
        label="Support",
        choices=[
            ("nested", "Nested: the same span, or one that contains it"),
            ("exact", "Exact: the same span"),
            ("cos98", "Cosine of at least 0.98"),
            ("cos90", "Cosine of at least 0.90"),
        ],
    )
    boundary = forms.ChoiceField(
        choices=[("popular", "Proposed by most teams"), ("widest", "Widest"), ("narrowest", "Narrowest")],
        help_text="Which span stays when one contains another.",
    )
    reach = forms.IntegerField(
        required=False,
        min_value=0,
        help_text="The most extra tokens that a supporting span may have. Empty: no limit.",
    )

    def clean_votes(self) -> int | float:
        try:
            return parse_votes(self.cleaned_data["votes"])
        except InputError as error:
            raise forms.ValidationError(error.problems[0].message) from None


@admin.register(Round)
class RoundAdmin(OrganiserAdmin):
    can_add = can_change = can_delete = True
    panel_template = "admin/assessment/round_panel.html"
    list_display = ["title", "state", "corpus", "reference", "public"]
    list_select_related = ["corpus", "reference__round"]
    fieldsets = [
        (None, {"fields": ["title", "slug", "description", "public", "corpus", "reference"]}),
        ("How uploads are read", {"fields": _READING_RULES, "classes": ["collapse"]}),
    ]
    steps = {
        "open": (rounds.open_round, "The round is open."),
        "close": (rounds.close_round, "The round is closed."),
        "next": (
            rounds.open_next_round,
            "The next round is open, with the silver standard as its reference.",
        ),
    }

    def get_readonly_fields(self, request: HttpRequest, obj: Round | None = None) -> list[str]:
        """What stored spans and reports depend on is fixed from the first upload that could use it."""
        if obj and obj.state != Round.State.DRAFT:
            return ["slug", "corpus", "reference", *_READING_RULES]
        return ["corpus", *_READING_RULES] if obj and obj.gold.exists() else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: Round | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["title"]}

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = {
            "corpus": Corpus.objects.filter(state=Upload.State.ACCEPTED),
            "reference": Release.objects.filter(published_at__isnull=False).select_related("round"),
        }
        return super().formfield_for_foreignkey(db_field, request, queryset=choices[db_field.name], **kwargs)

    def save_model(self, request: HttpRequest, obj: Round, form: Any, change: bool) -> None:
        # Only what was edited, so as not to undo a step that another organiser took meanwhile.
        obj.save(update_fields=form.changed_data if change else None)

    def panel(self, row: Round) -> dict[str, Any]:
        # Afresh, since a form that failed validation has written its values into the row.
        row = Round.objects.get(pk=row.pk)
        jobs = Job.objects.filter(
            Q(submission__round=row) | Q(release__round=row) | Q(gold__round=row), parent=None
        )
        runs = row.submissions.counting()
        return {
            "round": row,
            "is_live": row.state == Round.State.OPEN or jobs.filter(state__in=Job.UNFINISHED).exists(),
            "run_count": runs.count(),
            "team_count": runs.order_by().values("team").distinct().count(),
            "pending": row.submissions.filter(state=Upload.State.PENDING).count(),
            "releases": row.releases.all(),
            "is_published": row.releases.filter(published_at__isnull=False).exists(),
            "following": Round.objects.filter(previous=row).first(),
            "failed_jobs": jobs.filter(state=Job.State.FAILED),
        }

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self._build)
        return [path("<int:pk>/build/", view, name="assessment_round_build"), *super().get_urls()]

    def _build(self, request: HttpRequest, pk: int) -> HttpResponse:
        round = get_object_or_404(Round, pk=pk)
        form = BuildForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            try:
                release = releases.build(round, **form.cleaned_data)
            except Refused as refusal:
                form.add_error(None, str(refusal))
            else:
                self.log_addition(request, release, "The build has started.")
                messages.success(request, "The build has started.")
                return redirect(admin_url(release))
        context = {"title": "Build a silver standard", "round": round, "form": form}
        return render(request, "admin/assessment/build.html", self.admin_site.each_context(request) | context)
