"""Which of a task's fields hold its text. An export does not say, and a project may call them anything."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from urllib.parse import unquote

from harmonizer.formats.base.raw import RawMention
from harmonizer.formats.shared.json.browser_offsets import support
from harmonizer.formats.shared.json.records import Record
from harmonizer.formats.shared.json.shapes import DOCUMENT_KEYS

TITLE = "title"
_NO_TEXT_KEYS = (*DOCUMENT_KEYS, "id", "created_at", "updated_at", "annotator", "annotation_id", "lead_time")
_LINK = re.compile(r"/(?:data|storage-data)/(?:upload|local-files|uploaded)/.*|(?:upload/|[a-z][\w-]*://)\S+")
_UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")
_SAMPLED = 50


def is_link(text: str) -> bool:
    """An uploaded or stored file is shown to the annotator, and only its address is exported."""
    return bool(_LINK.fullmatch(text))


def ids_in_link(link: str) -> list[str]:
    """The file's name without its ending. Label Studio puts eight random digits before that of an upload."""
    path = re.split(r"\?(?:d|filepath)=", link)[-1].partition("?")[0]
    stem = PurePosixPath(unquote(path)).stem
    return [_UPLOAD_PREFIX.sub("", stem) if "upload" in link else stem]


def texts_of(task: Record) -> dict[str, str]:
    """By their fields, with the title first."""
    data = task["data"] if isinstance(task.get("data"), dict) else task
    texts = {
        key: value
        for key, value in data.items()
        if isinstance(value, str) and (key not in _NO_TEXT_KEYS or (key == "document" and " " in value))
    }
    return dict(sorted(texts.items(), key=lambda item: item[0].lower() != TITLE))


def main_field(texts: Mapping[str, str]) -> str | None:
    def likelihood(key: str) -> tuple[int, ...]:
        is_text_file = is_link(text := texts[key]) and ".txt" in text
        return key == "text", is_text_file, key.lower() != TITLE and " " in text, len(text)

    return max(texts, key=likelihood, default=None)


def field_of(mentions: list[RawMention], name: str, texts: Mapping[str, str]) -> str:
    """`name` is that of a tag in the project's settings, which is often its field's too."""
    stated = [mention for mention in mentions if mention.text.strip()][:_SAMPLED]
    main = main_field(texts)

    def likelihood(key: str) -> tuple[float, ...]:
        if is_link(text := texts[key]):
            # Nothing can be checked against an address, so only a text that fits outranks it.
            return (2 if key in (name, "text") else 0.5 if key == main and name not in texts else -1,)
        held = sum(mention.text in text for mention in stated)
        is_named, fit = key in re.split(r"[\W_]", name), support(text, stated or mentions)
        return fit > 0.5 or (key == name and not stated), key == name, held, is_named, fit, key == main

    return max(texts, key=likelihood) if len(texts) > 1 else main or ""
