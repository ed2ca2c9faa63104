"""A person's own page: tokens and mail."""

from allauth.account import views as account_views
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from knox.models import AuthToken

from assessment.accounts.forms import MailForm
from assessment.common.confirming import asks_first, confirmation
from assessment.common.pages import user_of
from assessment.common.plans import require_confirmation
from assessment.common.resent_forms import is_repeat
from assessment.models import User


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
        if is_repeat(
            request, "That token was created already. If you lost it, revoke it and create another."
        ):
            return redirect("account")
        _, new_token = AuthToken.objects.create(user)
    details = {"tokens": tokens, "new_token": new_token, "mail": mail if settings.SENDS_MAIL else None}
    return render(request, "accounts/account.html", details)
