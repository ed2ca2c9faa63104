"""One annotated document, as today's tools and tasks write it."""

import json
import re

import harmonizer
from harmonizer.core.corpus import Section

TITLE, ABSTRACT = (
    "IL-2 activates STAT5 in mice.",
    "Aspirin eased severe asthma but not hepatitis B infection.",
)
TEXT = f"{TITLE} {ABSTRACT}"
CORPUS = harmonizer.Corpus([harmonizer.Document("101", TEXT, (Section(0, 29), Section(30, 88)))])
SPANS = [(0, 4, "Gene"), (24, 28, "Species"), (30, 37, "Chemical"), (44, 57, "Disease")]
CONCEPTS = ["NCBIGene:3558", "NCBITaxon:10090", "MESH:D001241", "MESH:D001249"]
EXPECTED = [("IL-2", "PRGE"), ("mice", "SPE"), ("Aspirin", "CHED"), ("severe asthma", "DISO")]
WITH_CONCEPTS = [(*span, concept) for span, concept in zip(EXPECTED, CONCEPTS, strict=True)]

EXTENTS = [token.span() for token in re.finditer(r"[\w-]+|\.", TEXT)]
TOKENS = [TEXT[start:end] for start, end in EXTENTS]
TAGS = [
    "B-Gene",
    "O",
    "O",
    "O",
    "B-Species",
    "O",
    "B-Chemical",
    "O",
    "B-Disease",
    "I-Disease",
    "O",
    "O",
    "O",
    "O",
    "O",
    "O",
]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(header, row, labels=None):
    labels = labels or [label for _, _, label in SPANS]
    rows = (
        row.format(start=start, end=end, label=label, text=TEXT[start:end], word=TEXT[start:end].lower())
        for (start, end, _), label in zip(SPANS, labels, strict=True)
    )
    return "".join(f"{line}\n" for line in [header, *rows] if line)


def webanno(layers, *rows):
    return "\n".join(["#FORMAT=WebAnno TSV 3.3", *layers, "", "", "#Text=", *rows, ""])


NAMED_ENTITY = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
ENTS = [{"start": start, "end": end, "label": label} for start, end, label in SPANS]
SPACY_TOKENS = [{"id": id, "start": start, "end": end} for id, (start, end) in enumerate(EXTENTS)]
REGIONS = [{"start": a, "end": b, "text": TEXT[a:b], "labels": [label]} for a, b, label in SPANS]
RESULT = [{"from_name": "label", "to_name": "text", "type": "labels", "value": value} for value in REGIONS]
GROUPED = [
    {"entity_group": label, "score": 0.98, "word": word, "start": start, "end": end}
    for (start, end, label), word in zip(SPANS, ["il - 2", "mice", "aspirin", "severe asthma"], strict=True)
]
PIECES = [
    {"entity": tag, "score": 0.9, "index": index, "word": word, "start": start, "end": end}
    for tag, index, word, start, end in [
        ("B-Gene", 1, "il", 0, 2),
        ("I-Gene", 2, "-", 2, 3),
        ("I-Gene", 3, "2", 3, 4),
        ("I-Species", 8, "mice", 24, 28),
        ("B-Chemical", 10, "asp", 30, 33),
        ("B-Chemical", 11, "##irin", 33, 37),
        ("B-Disease", 13, "severe", 44, 50),
        ("I-Disease", 14, "asthma", 51, 57),
    ]
]
_WEBANNO_CELLS = [
    "Gene[1]",
    "_",
    "_",
    "_",
    "Species[2]",
    "_",
    "Chemical[3]",
    "_",
    "Disease[4]",
    "Disease[4]",
    "_",
    "_",
    "_",
    "_",
    "_",
    "_",
]

# By the name of the format, and after a space what sets the file apart.
FILES = {
    "conll tag first": "".join(f"{tag}\t{token}\n" for tag, token in zip(TAGS, TOKENS, strict=True)),
    "spacy-json": lines({"text": TEXT, "ents": ENTS, "tokens": SPACY_TOKENS}),
    "spacy-json span groups": lines({"text": TEXT, "tokens": SPACY_TOKENS, "spans": {"sc": ENTS}}),
    "huggingface": lines({"tokens": TOKENS, "ner_tags": TAGS}),
    "huggingface numbered sentences": lines(
        {"id": "0", "tokens": TOKENS[:6], "ner_tags": TAGS[:6]},
        {"id": "1", "tokens": TOKENS[6:], "ner_tags": TAGS[6:]},
    ),
    "huggingface named sentences": lines(
        {"document_id": 101, "words": TOKENS[:6], "labels": TAGS[:6]},
        {"document_id": 101, "words": TOKENS[6:], "labels": TAGS[6:]},
    ),
    "transformers": lines({"id": "101", "entities": GROUPED}),
    "transformers tokens": lines({"text": TEXT, "found": PIECES}),
    "transformers data frame": json.dumps([{"pmid": 101} | piece for piece in PIECES]),
    "csv pipeline": table(",entity_group,score,word,start,end,id", "0,{label},0.9,{word},{start},{end},101"),
    "csv pipeline tokens": "doc_id,entity,score,index,word,start,end\n"
    + "".join(f"101,{','.join(map(str, piece.values()))}\n" for piece in PIECES),
    "doccano": lines({"id": 1, "text": TEXT, "label": SPANS}),
    "doccano relations": lines(
        {
            "id": 1,
            "text": TEXT,
            "entities": [{"id": 5, "label": own, "start_offset": a, "end_offset": b} for a, b, own in SPANS],
            "relations": [],
        }
    ),
    "label-studio": lines([{"id": 1, "data": {"text": TEXT}, "annotations": [{"result": RESULT}]}]),
    "label-studio predictions": lines(
        [{"data": {"pmid": 101, "abstract": TEXT}, "annotations": [], "predictions": [{"result": RESULT}]}]
    ),
    "label-studio minimal": lines([{"id": 1, "text": TEXT, "ner": REGIONS, "annotation_id": 3}]),
    "tsv DisTEMIST": table(
        "filename\tmark\tlabel\toff0\toff1\tspan", "101\tT1\t{label}\t{start}\t{end}\t{text}"
    ),
    "tsv MedProcNER": table(
        "filename\tann_id\tlabel\tstart_span\tend_span\ttext", "101\tT1\t{label}\t{start}\t{end}\t{text}"
    ),
    "drugprot": table(
        "", "101\tT1\t{label}\t{start}\t{end}\t{text}", ["GENE-Y", "SPECIES", "CHEMICAL", "DISEASE"]
    ),
    "webanno": webanno(
        [f"{NAMED_ENTITY}|value"],
        *(
            f"1-{number}\t{start}-{end}\t{TEXT[start:end]}\t{cell}\t"
            for number, ((start, end), cell) in enumerate(zip(EXTENTS, _WEBANNO_CELLS, strict=True), start=1)
        ),
    ),
    "bern2": lines(
        [
            {
                "_id": "101",
                "text": TEXT,
                "annotations": [
                    {"id": [concept], "mention": TEXT[a:b], "obj": label, "span": {"begin": a, "end": b}}
                    for (a, b, _), concept, label in zip(
                        SPANS, CONCEPTS, ["gene", "species", "drug", "disease"], strict=True
                    )
                ],
            }
        ]
    ),
    "bigbio": lines(
        {
            "id": "0",
            "document_id": "101",
            "passages": [
                {"type": "title", "text": [TITLE], "offsets": [[0, 29]]},
                {"type": "abstract", "text": [ABSTRACT], "offsets": [[30, 88]]},
            ],
            "entities": [
                {
                    "type": label,
                    "text": [TEXT[a:b]],
                    "offsets": [[a, b]],
                    "normalized": [dict(zip(("db_name", "db_id"), concept.split(":"), strict=True))],
                }
                for (a, b, label), concept in zip(SPANS, CONCEPTS, strict=True)
            ],
        }
    ),
}
