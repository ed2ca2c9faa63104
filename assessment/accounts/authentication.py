"""The API for someone who is signed in to the site, as on the page of its documentation."""

from copy import copy

from django.http import QueryDict
from drf_spectacular.authentication import SessionScheme
from rest_framework import authentication
from rest_framework.request import Request


class SessionAuthentication(authentication.SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        """Django looks for the token in the body first, and so would read an upload before it is admitted."""
        if "X-CSRFToken" not in request.headers:
            return super().enforce_csrf(request)
        without_body = copy(request._request)
        without_body.POST = QueryDict()
        return super().enforce_csrf(without_body)  # type: ignore[arg-type]


class _Scheme(SessionScheme):  # type: ignore[no-untyped-call]
    """Defining this class is what describes ours in the API's schema."""

    target_class = "assessment.accounts.authentication.SessionAuthentication"
