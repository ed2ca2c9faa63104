"""Signing in: finding a login's account, mailing a reset link, and explaining a login that has ended."""

import logging
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.auth_backends import AuthenticationBackend
from allauth.core import context
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from assessment.models import User
from assessment.models.names import name_key
from assessment.models.people import USERNAME_TAKEN

View = Callable[[HttpRequest], HttpResponse]
SIGNED_OUT = "You were no longer signed in, so nothing was uploaded or changed. Sign in, and send it again."


class Backend(AuthenticationBackend):
    def _authenticate_by_username(self, username: str, password: str) -> User | None:
        """allauth finds nobody if two stored usernames differ only in case."""
        account: User | None = self._check_password(User.objects.named(username).first(), password)
        return account


def explain_lost_forms(get_response: View) -> View:
    """A form that is sent after the login has ended leads to the sign-in page, which would not say why."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.method != "POST" or response.status_code != 302 or request.user.is_authenticated:
            return response
        target = urlsplit(response["Location"])
        # Signing out can lead to that page too, but with no address to return to.
        if target.path not in (reverse("account_login"), reverse("admin:login")) or not target.query:
            return response
        messages.error(request, SIGNED_OUT)
        # Back to the page that had the form, since the form's own address may take only a POST.
        return redirect_to_login(urlsplit(request.headers.get("Referer", "")).path or request.path)

    return middleware


logger = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):
    """allauth takes the site's name from the Host header, which whoever sends a request chooses."""

    def clean_username(self, username: str, shallow: bool = False) -> str:
        if not shallow and User.objects.named(username).exists():
            raise ValidationError(USERNAME_TAKEN)
        return str(super().clean_username(username, shallow))

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        return name_key(credentials.get("username") or credentials.get("email", ""))

    def get_reset_password_from_key_url(self, key: str) -> str:
        path = urlsplit(super().get_reset_password_from_key_url(key)).path
        return f"{settings.SITE_URL}{path}"

    def send_mail(self, template_prefix: str, email: str, details: dict[str, Any]) -> None:
        site = dict.fromkeys(("name", "domain"), urlsplit(settings.SITE_URL).netloc)
        try:
            super().send_mail(template_prefix, email, details | {"current_site": site})
        except OSError:
            logger.exception("A mail could not be sent")
            messages.error(
                context.request, "No mail can be sent just now. Ask an organiser for a reset link."
            )
