"""Text as XML has to write it."""

import re
from xml.sax import saxutils

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_IN_ATTRIBUTES = {'"': "&quot;", "\n": "&#10;", "\t": "&#9;", "\r": "&#13;"}
_SPECIAL = re.compile(f"[&<>{''.join(_IN_ATTRIBUTES)}]")


def xml_text(text: str) -> str:
    # A parser reads a bare carriage return as a line feed.
    return saxutils.escape(text, {"\r": "&#13;"}) if _SPECIAL.search(text) else text


def xml_attribute(value: str) -> str:
    return f'"{saxutils.escape(value, _IN_ATTRIBUTES) if _SPECIAL.search(value) else value}"'
