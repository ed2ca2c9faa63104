"""The page that shows an action's plan and asks whether to go on."""

from functools import wraps
from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme

from assessment.common.pages import View
from assessment.common.plans import Unconfirmed

_CONFIRMATION_FIELDS = ("csrfmiddlewaretoken", "confirmed", "back")


def confirmation(request: HttpRequest) -> str:
    """What to pass to an action as `confirmed`."""
    return request.POST.get("confirmed", "")


def asks_first(view: View) -> View:
    """Answers an unconfirmed action with its plan, in a form that repeats the request."""

    @wraps(view)
    def view_or_plan(request: HttpRequest, **keys: Any) -> HttpResponseBase:
        try:
            return view(request, **keys)
        except Unconfirmed as unconfirmed:
            sent = [
                (name, values) for name, values in request.POST.lists() if name not in _CONFIRMATION_FIELDS
            ]
            context = {
                "plan": unconfirmed.plan,
                "sent": sent,
                "has_changed": bool(confirmation(request)),
                "back": way_back(request),
            }
            return render(request, "confirm.html", context)

    return view_or_plan


def way_back(request: HttpRequest, *, with_query: bool = False) -> str:
    url = urlsplit(request.POST.get("back") or request.headers.get("Referer", ""))
    path = f"{url.path}?{url.query}" if with_query and url.path and url.query else url.path
    return path if url_has_allowed_host_and_scheme(path, None) else "/"
