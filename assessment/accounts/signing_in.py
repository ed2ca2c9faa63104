"""Finding the account of a login, and telling someone whose login had ended."""

from collections.abc import Callable
from urllib.parse import urlsplit

from allauth.account.auth_backends import AuthenticationBackend
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from assessment.models import User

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
