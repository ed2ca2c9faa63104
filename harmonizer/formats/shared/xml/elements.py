"""The names, lines and places of parsed elements."""

from typing import Any

_LAST_EXACT_LINE = 65535


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def line_of(element: Any) -> int:
    line: int = element.sourceline or 0
    # Past this line libxml2 answers with the line on which the element's first text ends.
    return line - (element.text or "").count("\n") if line > _LAST_EXACT_LINE else line


def is_document_in(element: Any, *, parent: str, child: str) -> bool:
    """Whether a `<document>` lies in `parent` or, if it is the root, holds `child`.

    Several formats have an element of this name, and inline IeXML has one that only wraps sentences.
    """
    if local_name(element) != "document":
        return False
    if (holder := element.getparent()) is None:
        return element.find(f"{{*}}{child}") is not None
    return local_name(holder).lower() == parent
