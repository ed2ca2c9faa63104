"""A person's own page: tokens and mail."""

import logging
from typing import Any
from urllib.parse import urlsplit

from allauth.account import views as account_views
from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context, ratelimit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from knox.models import AuthToken

from assessment.accounts.forms import MailForm
from assessment.common.confirming import asks_first, confirmation
from assessment.common.pages import user_of
from assessment.common.plans import require_confirmation
from assessment.common.repeats import is_repeat
from assessment.models import User
from assessment.models.names import name_key
from assessment.models.people import USERNAME_TAKEN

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


def password_reset(request: HttpRequest) -> HttpResponse:
    if settings.SENDS_MAIL:
        return account_views.password_reset(request)  # type: ignore[no-any-return]
    return render(request, "account/no_mail.html")


@login_required
@never_cache
@asks_first
def account_page(request: HttpRequest) -> HttpResponse:
    user, new_token = user_of(request), None
    tokens = AuthToken.objects.filter(user=user).order_by("created")
    # On a copy, since a form writes even what it refuses into its instance.
    mail = MailForm(request.POST if "email" in request.POST else None, instance=User.objects.get(pk=user.pk))
    if mail.is_bound:
        if refusal := ratelimit.consume_or_429(request, action="change_password"):
            return refusal  # type: ignore[no-any-return]
        if mail.is_valid():
            mail.save()
            messages.success(request, "Your mail settings are saved.")
            return redirect("account")
    elif "revoke" in request.POST:
        for token in tokens:
            if token.token_key == request.POST["revoke"]:
                effect = (
                    f"Scripts that use the token {token.token_key[:8]}… stop working until they get another."
                )
                require_confirmation("Revoke the token", [effect], confirmation(request))
                token.delete()
        return redirect("account")
    elif request.method == "POST":
        if is_repeat(request):
            messages.info(
                request, "That token was created already. If you lost it, revoke it and create another."
            )
            return redirect("account")
        _, new_token = AuthToken.objects.create(user)
    details = {"tokens": tokens, "new_token": new_token, "mail": mail if settings.SENDS_MAIL else None}
    return render(request, "accounts/account.html", details)
