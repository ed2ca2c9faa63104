from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from assessment.admin.base import OrganiserAdmin
from assessment.models import Job
from assessment.models.jobs import with_subjects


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
