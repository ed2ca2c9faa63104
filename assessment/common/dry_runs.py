"""`?dry_run=true`, for every route that writes. The route runs as ever, and all that it did is undone.

Rows, jobs and counts of attempts are in the database, and workers and mail hear of nothing before a commit.
So one transaction that is rolled back undoes them all, while the store holds the new files apart.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.http import HttpRequest, JsonResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import APIException
from rest_framework.permissions import SAFE_METHODS
from rest_framework.serializers import BooleanField
from rest_framework.views import APIView

from assessment.common.api import BadRequest, is_dry_run_name
from assessment.common.middleware import UploadFaults, refusal_reply
from assessment.common.request_bodies import check_body
from assessment.common.steps.api import changes_since, last_change
from assessment.models import Job
from assessment.models.jobs import KINDS
from assessment.storage import store
from harmonizer.core.problems import quoted

_FLAG = "dry_run"


class DryRuns(MiddlewareMixin):
    """It calls the view itself, so it must be the last middleware."""

    def process_view(
        self, request: HttpRequest, view: Any, args: Any, kwargs: Any
    ) -> HttpResponseBase | None:
        if request.method in SAFE_METHODS:
            return None
        try:
            if not _asks_for_dry_run(request, view):
                return None
        except BadRequest as error:
            return refusal_reply(request, error.status_code, error.code, error.message)
        try:
            with store.dry_run():
                _receive_files(request)
                return _run_and_undo(request, view, kwargs)
        except Exception as error:
            # Django offers it only the errors of views that Django called.
            if reply := UploadFaults(self.get_response).process_exception(request, error):
                return reply
            raise


def _asks_for_dry_run(request: HttpRequest, view: Any) -> bool:
    """Raises `BadRequest` for whatever might be a mistyped wish for one."""
    if not hasattr(view, "cls"):
        if any(map(is_dry_run_name, request.GET)):
            raise BadRequest("no-dry-run", "Only the API has dry runs. Nothing was done.")
        return False
    # The framework keeps `format` for itself.
    if unknown := request.GET.keys() - {_FLAG, "format"}:
        message = f"A request that writes takes no parameter {quoted(min(unknown))}, only {_FLAG}."
        raise BadRequest("bad-parameter", f"{message} Nothing was done.")
    values = {value.lower() for value in request.GET.getlist(_FLAG)}
    is_dry = not values <= BooleanField.FALSE_VALUES
    if is_dry and not values <= BooleanField.TRUE_VALUES:
        raise BadRequest("bad-parameter", f"Write {_FLAG}=true or {_FLAG}=false. Nothing was done.")
    if not getattr(view.cls, "stores_as_it_reads", False):
        check_body(request, view)
    elif is_dry:
        raise BadRequest("no-dry-run", "This route has no dry run. Nothing was done.")
    return is_dry


def _receive_files(request: HttpRequest) -> None:
    """Before the transaction, or SQLite would stay locked while they arrive and are hashed."""
    # Whose request it is decides which files are kept. A wrong token is for the view to answer.
    with suppress(APIException):
        _ = APIView().initialize_request(request).user
    for _name, files in request.FILES.lists():
        for file in files:
            store.measure_ahead(Path(file.temporary_file_path()))  # type: ignore[attr-defined]


def _run_and_undo(request: HttpRequest, view: Any, kwargs: Any) -> HttpResponseBase:
    with transaction.atomic():
        last_entry, last_job = last_change(), Job.objects.aggregate(last=Max("pk", default=0))["last"]
        reply: HttpResponseBase = view(request, **kwargs)
        body = getattr(reply, "data", None)
        # A step has said what it would do.
        if reply.status_code < 300 and not (isinstance(body, dict) and "changes" in body and "done" in body):
            kinds = Job.objects.filter(pk__gt=last_job, parent=None).values_list("kind", flat=True)
            jobs = [f"A job is queued: {KINDS[kind].label}." for kind in dict.fromkeys(kinds)]
            fields = body if isinstance(body, dict) else {}
            outcome = {
                "done": False,
                "round": fields.get("round"),
                "changes": changes_since(last_entry, request.user.get_username()),
                "effects": [*fields.get("effects", ()), *jobs],
                "reply": _without_addresses(body),
            }
            reply = JsonResponse(outcome)
        transaction.set_rollback(True)
    return reply


def _without_addresses(body: Any) -> Any:
    """They would name rows that were never kept, and later on other rows."""
    if isinstance(body, list):
        return list(map(_without_addresses, body))
    if isinstance(body, dict):
        return {key: value for key, value in body.items() if key.split("_")[-1] not in ("id", "url", "link")}
    return body


def add_to_schema(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """A hook of drf-spectacular."""
    parameter = {
        "in": "query",
        "name": _FLAG,
        "schema": {"type": "boolean", "default": False},
        "description": "Change nothing, and answer 200 with an `Outcome` that says what would happen.",
    }
    for operations in result["paths"].values():
        for method, operation in operations.items():
            names = {given["name"] for given in operation.get("parameters", ())}
            if method.upper() not in SAFE_METHODS and "Tus-Resumable" not in names:
                operation.setdefault("parameters", []).append(parameter)
    return result
