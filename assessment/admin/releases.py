from typing import Any

from django.contrib import admin

from assessment.actions import releases
from assessment.admin.base import OrganiserAdmin
from assessment.models import Job, Release, Round


@admin.register(Release)
class ReleaseAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/release_panel.html"
    list_display = ["__str__", "method", "state", "spans", "published_at"]
    list_filter = ["round"]
    list_select_related = ["round"]
    fields = ["round", "method", "created_at"]
    steps = {"publish": (releases.publish, "The silver standard is published.")}

    def panel(self, row: Release) -> dict[str, Any]:
        jobs = row.jobs.filter(parent=None)
        shards = row.jobs.filter(kind=Job.Kind.BUILD, parent__isnull=False)
        return {
            "is_live": jobs.filter(state__in=Job.UNFINISHED).exists(),
            "shards": shards.count(),
            "shards_done": shards.filter(state=Job.State.DONE).count(),
            "scoring": jobs.filter(kind=Job.Kind.SCORE, state__in=Job.UNFINISHED).count(),
            "reports": row.reports.filter(submission__round=row.round)
            .select_related("submission__team")
            .order_by("submission__team", "submission__name"),
            "following": Round.objects.filter(previous=row.round).first(),
            "failed_jobs": jobs.filter(state=Job.State.FAILED),
        }
