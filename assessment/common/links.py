"""Full addresses, for links that leave the page."""

from django.conf import settings
from django.http import HttpRequest


def site_url(request: HttpRequest) -> str:
    """Without `CALBC_SITE_URL`, the address that the request came to.

    Only the request's sender sees that one, because a server that sends mail must have the setting.
    """
    return settings.SITE_URL or f"{request.scheme}://{request.get_host()}"
