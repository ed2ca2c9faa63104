from django.contrib import admin

from assessment.admin.base import OrganiserAdmin
from assessment.models import Release


@admin.register(Release)
class ReleaseAdmin(OrganiserAdmin):
    panel_template = "admin/assessment/release_panel.html"
    list_display = ["__str__", "method_label", "state", "spans", "published_at"]
    list_filter = ["round"]
    list_select_related = ["round"]
    fields = ["round", "method_label", "created_at"]
