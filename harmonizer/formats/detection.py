"""Moved."""

FORMATS = (
    "iexml",
    "standoff",
    "pubmed",
    "whatizit",
    "bioc",
    "bioc-json",
    "pubannotation",
    "jsonl",
    "parquet",
    "pubtator",
    "brat",
    "conll",
    "bc2gm",
    "tsv",
    "csv",
)
