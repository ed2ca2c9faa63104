import secrets

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from assessment.common import links, markdown

register = template.Library()
register.filter("markdown", markdown.as_html)
register.filter("site_url", links.site_url)


@register.filter
def exact(text: str) -> SafeString:
    """A browser drops a plain carriage return, and would then count the characters differently."""
    return SafeString(escape(text).replace("\r", "&#13;"))


@register.simple_tag
def form_id() -> SafeString:
    """Marks this copy of a form, for `web.repeats.is_repeat`."""
    return format_html('<input type="hidden" name="form_id" value="{}">', secrets.token_urlsafe(12))
