from typing import Any

from django.contrib import admin

from assessment.admin.base import OrganiserAdmin
from assessment.models import Job


@admin.register(Job)
class JobAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/job_panel.html"
    list_display = ["__str__", "about", "state", "attempts", "created_at"]
    list_filter = ["state", "kind"]
    list_select_related = Job.ABOUT
    ordering = ["-id"]
    fields = ["about", "attempts", "created_at", "heartbeat_at"]

    def panel(self, row: Job) -> dict[str, Any]:
        return {"is_live": row.state in Job.UNFINISHED}
