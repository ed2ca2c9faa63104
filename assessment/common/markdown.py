"""Organisers' Markdown as HTML."""

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

# Tags in the text stay text, and a line break stays one, as in the plain text of earlier rounds.
# Pages may load no picture from elsewhere, so a picture becomes a link.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")


def as_html(text: str) -> SafeString:
    tokens = _PARSER.parse(text)
    for token in tokens:
        # A page has its own two levels of headings.
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    return mark_safe(nh3.clean(_PARSER.renderer.render(tokens, _PARSER.options, {})))
