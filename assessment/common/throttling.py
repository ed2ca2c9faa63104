"""The limit on attempts to upload. Quotas count only good files, so they would not stop a runaway script."""

import math
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from rest_framework.throttling import UserRateThrottle


class _Uploads(UserRateThrottle):
    scope = "upload"

    def get_rate(self) -> str:
        return f"{settings.UPLOADS_PER_HOUR}/hour"


def seconds_to_wait(request: HttpRequest | Any, *, resumable: bool = False) -> int:
    """Count one attempt by the signed-in user. Zero lets it through."""
    throttle = _Uploads()
    if resumable:
        # Counted apart, since the request that submits the finished upload is an attempt too.
        throttle.scope = "resumable"
    return 0 if throttle.allow_request(request, None) else math.ceil(throttle.wait() or 1)  # type: ignore[arg-type]
