"""What the admin's pages share: who may open them, the audit log and the panel above the fields."""

from typing import Any, cast

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from assessment.common import log
from assessment.models import Round, User
from assessment.visibility import access
from harmonizer.core.problems import quoted


def admin_url(row: Model) -> str:
    return reverse(f"admin:assessment_{row._meta.model_name}_change", args=[row.pk])


class AuditedAdmin(admin.ModelAdmin[Any]):
    """Puts what the admin's own forms change into the audit log."""

    def _record(self, request: HttpRequest, verb: str, row: Model, details: str = "") -> None:
        round = row if isinstance(row, Round) else getattr(row, "round", None)
        text = f"{verb} the {row._meta.verbose_name} {quoted(str(row), 200)} in the admin. {details}"
        log.record(cast(User, request.user), round, text.strip())

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        self._record(request, "Added", obj)
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        self._record(request, "Changed", obj, entry.get_change_message())
        return entry

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for row in queryset:
            self._record(request, "Deleted", row)
        return super().log_deletions(request, queryset)


class OrganiserAdmin(AuditedAdmin):
    """Open to every organiser. Its page shows `panel_template` above the fields."""

    change_form_template = "admin/assessment/with_panel.html"
    panel_template = ""
    actions = None
    can_add = can_change = can_delete = False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return access.is_organiser(request.user)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return access.is_organiser(request.user)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.can_add and access.is_organiser(request.user)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_change and access.is_organiser(request.user)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can_delete and access.is_organiser(request.user)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Jobs cannot be deleted on their own, but they go with the row that they were for.
        rows, counts, _, protected = super().get_deleted_objects(objs, request)
        return rows, counts, set(), protected

    def panel(self, row: Any) -> dict[str, Any]:
        return {}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if row := context["original"]:
            context |= {"panel_template": self.panel_template, **self.panel(row)}
            context |= {"title": str(row), "subtitle": None}
        context |= {"show_save_and_add_another": False, "show_save_and_continue": False}
        return super().render_change_form(request, context, *args, **kwargs)

    def response_post_save_add(self, request: HttpRequest, obj: Model) -> Any:
        return redirect(admin_url(obj))

    def response_post_save_change(self, request: HttpRequest, obj: Model) -> Any:
        return redirect(admin_url(obj))
