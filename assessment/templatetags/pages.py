import secrets

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from assessment.http import links
from assessment.rendering import markdown

register = template.Library()
register.filter("markdown", markdown.as_html)
register.filter("site_url", links.site_url)


@register.simple_tag
def form_id() -> SafeString:
    """Marks this copy of a form, for `views.repeats.is_repeat`."""
    return format_html('<input type="hidden" name="form_id" value="{}">', secrets.token_urlsafe(12))
