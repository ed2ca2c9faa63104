from typing import cast

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from knox.models import AuthToken

from assessment.models import User


@login_required
@never_cache
def account_page(request: HttpRequest) -> HttpResponse:
    user, new_token = cast(User, request.user), None
    tokens = AuthToken.objects.filter(user=user).order_by("created")
    if "revoke" in request.POST:
        for token in tokens:
            if token.token_key == request.POST["revoke"]:
                token.delete()
        return redirect("account")
    if request.method == "POST":
        _, new_token = AuthToken.objects.create(user)
    return render(request, "assessment/account.html", {"tokens": tokens, "new_token": new_token})
