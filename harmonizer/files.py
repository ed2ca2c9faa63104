"""Finding, opening and writing files, beyond what `read` and `write` do. Public."""

from harmonizer.io.atomic import replacing
from harmonizer.io.concept_lists import read_concept_ids
from harmonizer.io.corpus_reader import corpus_documents
from harmonizer.io.document_lists import read_document_ids
from harmonizer.io.round_folder import RoundFolder, RunFile, round_folder
from harmonizer.io.writing import write_corpus

__all__ = [
    "RoundFolder",
    "RunFile",
    "corpus_documents",
    "read_concept_ids",
    "read_document_ids",
    "replacing",
    "round_folder",
    "write_corpus",
]
