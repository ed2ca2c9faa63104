"""Numbers and texts as files hold and count them."""

import re

_WHOLE_NUMBER = re.compile(r"\s*([0-9]{1,12})(?:[.,]0{1,2})?\s*")
_LINE_BREAKS = str.maketrans(dict.fromkeys("\t\n\r\x85\u2028\u2029", " "))


def whole_number(text: str) -> int | None:
    """Also as a data frame or a spreadsheet writes one, with zero decimals."""
    if text.isdecimal() and text.isascii() and len(text) <= 12:
        return int(text)
    found = _WHOLE_NUMBER.fullmatch(text)
    return int(found[1]) if found else None


def on_one_line(text: str) -> str:
    return text.translate(_LINE_BREAKS)


def without_spaces(text: str) -> str:
    return "".join(text.split())


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def is_word_edge(text: str, position: int) -> bool:
    return not 0 < position < len(text) or not text[position - 1 : position + 1].isalnum()
