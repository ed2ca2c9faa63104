"""Forms that make a secret and show it once. Their reply is no redirect, so a reload sends them again."""

import hashlib

from django.conf import settings
from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest


def is_repeat(request: HttpRequest, notice: str) -> bool:
    """Whether this copy of a form with `{% form_id %}` in it was sent before. If so, it shows `notice`."""
    if not (form_id := request.POST.get("form_id")):
        return False
    key = "sent-form:" + hashlib.sha256(f"{request.user.pk} {form_id}".encode()).hexdigest()
    # The cache is a table, so of two requests at once only one adds the key.
    if not (is_new := cache.add(key, True, settings.SESSION_COOKIE_AGE)):
        messages.info(request, notice)
    return not is_new
