"""Text as XML has to write it."""

import re

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# A parser reads a bare carriage return as a line feed. xml.sax could escape too, but it loads ssl and http.
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTES = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})
_SPECIAL = re.compile(f"[{''.join(map(chr, _IN_ATTRIBUTES))}]")


def xml_text(text: str) -> str:
    return text.translate(_IN_TEXT) if _SPECIAL.search(text) else text


def xml_attribute(value: str) -> str:
    return f'"{value.translate(_IN_ATTRIBUTES) if _SPECIAL.search(value) else value}"'
