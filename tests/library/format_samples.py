"""One annotated document, typed out in every format as the programs that use it write it."""

import io
import json
import tarfile
import zipfile

import harmonizer
from harmonizer.core.corpus import Section
from tests.builders import article_set, citation

TITLE, ABSTRACT = "Café IL-2 gene.", "It binds STAT5 & p53."
TEXT = f"{TITLE} {ABSTRACT}"
CORPUS = harmonizer.Corpus([harmonizer.Document("7", TEXT, (Section(0, 15), Section(16, 37)))])
EXPECTED = {("7", 5, 14, "PRGE"), ("7", 25, 30, "PRGE")}
_ESCAPED = ABSTRACT.replace("&", "&amp;")


def _tagged(start, end):
    title = TITLE.replace("IL-2 gene", f"{start}IL-2 gene{end}")
    return title, _ESCAPED.replace("STAT5", f"{start}STAT5{end}")


def bioc_annotation(text, *locations, infons='<infon key="type">Gene</infon>'):
    places = "".join(f'<location offset="{offset}" length="{length}"/>' for offset, length in locations)
    return f"<annotation>{infons}{places}<text>{text}</text></annotation>"


def bioc_passage(offset, text, annotations="", name="passage"):
    return f"<{name}><offset>{offset}</offset><text>{text}</text>{annotations}</{name}>"


def bioc_collection(*parts):
    return f"<collection><document><id>7</id>\n{''.join(parts)}</document></collection>\n"


def _json_passage(offset, text, mention, start):
    locations = [{"offset": start, "length": len(mention)}]
    annotation = {"infons": {"type": "Gene"}, "text": mention, "locations": locations}
    return {"offset": offset, "text": text, "annotations": [annotation]}


def _json(value):
    return json.dumps(value, ensure_ascii=False) + "\n"


_PASSAGES = [_json_passage(0, TITLE, "IL-2 gene", 5), _json_passage(16, ABSTRACT, "STAT5", 25)]
_EXTENTS = [(5, 14), (25, 30)]
XML = {
    "iexml": article_set(citation(*_tagged('<e id=":::PRGE">', "</e>"), id="7")),
    "standoff": f'<Corpus><document id="7">\n<unit><text>{TITLE}</text>'
    f'<e offset="5" len="9" grp="PRGE">IL-2 gene</e></unit>\n<unit><text>{_ESCAPED}</text>'
    '<e offset="9" len="5" grp="PRGE">STAT5</e></unit></document></Corpus>\n',
    "whatizit": bioc_collection(
        *(bioc_passage(0, text) for text in _tagged('<z:uniprot xmlns:z="urn:z" ids="P1">', "</z:uniprot>"))
    ),
    "bioc": bioc_collection(
        bioc_passage(0, TITLE, bioc_annotation("IL-2 gene", (5, 9))),
        bioc_passage(16, _ESCAPED, bioc_annotation("STAT5", (25, 5))),
    ),
}
JSON = {
    "bioc-json": _json({"source": "", "documents": [{"id": "7", "passages": _PASSAGES}]}),
    "pubannotation": _json(
        {
            "sourceid": "7",
            "text": TEXT,
            "denotations": [{"span": {"begin": a, "end": b}, "obj": "Gene"} for a, b in _EXTENTS],
        }
    ),
    "jsonl": _json(
        {"id": 7, "text": TEXT, "spans": [{"start": a, "end": b, "label": "Gene"} for a, b in _EXTENTS]}
    ),
}
LINES = {
    "pubtator": f"7|t|{TITLE}\n7|a|{ABSTRACT}\n7\t5\t14\tIL-2 gene\tGene\n7\t25\t30\tSTAT5\tGene\n",
    "conll": "# doc_id = 7\nCafé O\nIL-2 B-Gene\ngene I-Gene\n. O\n\n"
    "It O\nbinds O\nSTAT5 B-Gene\n& O\np53 O\n. O\n",
    "bc2gm": "7|4 11|IL-2 gene\n7|20 24|STAT5\n",
    "tsv": "document\tstart\tend\tgroup\n7\t5\t14\tGene\n7\t25\t30\tGene\n",
    "csv": 'PMID,Mention,Begin,End,Label\n7,"IL-2 gene",5,14,Gene\n7,STAT5,25,30,Gene\n',
}
FILES = XML | JSON | LINES
BRAT = {"7.txt": f"{TITLE}\n{ABSTRACT}\n", "7.ann": "T1\tGene 5 14\tIL-2 gene\nT2\tGene 25 30\tSTAT5\n"}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def tarred(files, kind=tarfile.REGTYPE):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            entry, data = tarfile.TarInfo(name), content.encode() if isinstance(content, str) else content
            entry.size, entry.type = len(data), kind
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()
