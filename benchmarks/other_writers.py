"""Files in the formats that calbc reads and does not write. Each writer returns how many spans it wrote."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from typing import Any

from harmonizer.core.annotations import Row
from harmonizer.core.corpus import Document
from harmonizer.formats.base.layout import without_overlaps
from harmonizer.formats.base.values import on_one_line
from harmonizer.formats.shared.tags import tagged_sentences
from harmonizer.formats.shared.xml.escaping import xml_text

_Documents = Iterable[tuple[Document, list[Row]]]
_Render = Callable[[Document, list[Row]], str]


def _writer(
    render: _Render, header: str = "", footer: str = "", keep: Callable[[list[Row]], list[Row]] = list
) -> Callable[[_Documents, Any], int]:
    def write(documents: _Documents, file: Any) -> int:
        spans = 0
        file.write(header.encode())
        for document, rows in documents:
            file.write(render(document, kept := keep(rows)).encode())
            spans += len(kept)
        file.write(footer.encode())
        return spans

    return write


def _genes(rows: list[Row]) -> list[Row]:
    return without_overlaps([row for row in rows if row.group == "PRGE"])


def _pubannotation(document: Document, rows: list[Row]) -> str:
    denotations = [
        {"id": f"T{number}", "span": {"begin": start, "end": end}, "obj": group}
        for number, (start, end, group, *_) in enumerate(rows)
    ]
    return json.dumps({"sourceid": document.id, "text": document.text, "denotations": denotations}) + "\n"


def _bc2gm(document: Document, rows: list[Row]) -> str:
    text = on_one_line(document.text)
    visible = {edge: len("".join(text[:edge].split())) for row in rows for edge in (row.start, row.end)}
    return "".join(f"{document.id}|{visible[a]} {visible[b] - 1}|{text[a:b]}\n" for a, b, *_ in rows)


def _csv(document: Document, rows: list[Row]) -> str:
    csv.writer(output := io.StringIO()).writerows(
        (document.id, start, end, group, document.text[start:end]) for start, end, group, *_ in rows
    )
    return output.getvalue()


def _whatizit(document: Document, rows: list[Row]) -> str:
    pieces, position = [], 0
    for start, end, *_ in rows:
        before, mention = xml_text(document.text[position:start]), xml_text(document.text[start:end])
        pieces.append(f'{before}<z:uniprot ids="P{start}">{mention}</z:uniprot>')
        position = end
    text = "".join(pieces) + xml_text(document.text[position:])
    return f"<document><id>{xml_text(document.id)}</id><passage><text>{text}</text></passage></document>\n"


def _json(record: Callable[[Document, list[Row]], object]) -> _Render:
    return lambda document, rows: json.dumps(record(document, rows)) + "\n"


def _spacy(document: Document, rows: list[Row]) -> object:
    ents = [{"start": start, "end": end, "label": group} for start, end, group, *_ in rows]
    return {"id": document.id, "text": document.text, "ents": ents}


def _pipeline(document: Document, rows: list[Row]) -> str:
    """A record for each mention, which the reader has to join."""
    records = (
        {"id": document.id, "entity_group": group, "word": document.text[a:b], "start": a, "end": b}
        for a, b, group, *_ in rows
    )
    return "".join(json.dumps(record) + "\n" for record in records)


def _bigbio(document: Document, rows: list[Row]) -> object:
    text = document.text
    entities = [{"type": group, "text": [text[a:b]], "offsets": [[a, b]]} for a, b, group, *_ in rows]
    passages = [{"text": [text], "offsets": [[0, len(text)]]}]
    return {"document_id": document.id, "passages": passages, "entities": entities}


def _webanno(document: Document, rows: list[Row]) -> str:
    lines, mention = ["#FORMAT=WebAnno TSV 3.3", "#T_SP=webanno.custom.Entity|value"], 0
    for number, sentence in enumerate(tagged_sentences(document, rows), start=1):
        for place, (start, end, tag) in enumerate(sentence, start=1):
            if tag.startswith("B"):
                mention += 1
            token = document.text[start:end].replace("\\", "\\\\")
            cell = "_" if tag == "O" else f"{tag[2:]}[{mention}]"
            lines.append(f"{number}-{place}\t{start}-{end}\t{token}\t{cell}")
    return "\n".join([*lines, ""])


OTHER_WRITERS = {
    "spacy-json": _writer(_json(_spacy)),
    "transformers": _writer(_pipeline),
    "bigbio": _writer(_json(_bigbio)),
    "webanno": _writer(_webanno, keep=without_overlaps),
    "pubannotation": _writer(_pubannotation),
    "bc2gm": _writer(_bc2gm, keep=_genes),
    "csv": _writer(_csv, "document,start,end,group,text\r\n"),
    "whatizit": _writer(_whatizit, '<collection xmlns:z="urn:z">\n', "</collection>\n", _genes),
}
