"""Finding, opening and writing files, beyond what `read` and `write` do. Public."""

from harmonizer.analyses.phrases import SPACY_MODEL
from harmonizer.core.groups import parse_labels
from harmonizer.formats.shared.columns import FirstRows, first_rows
from harmonizer.io.annotated_documents import annotated_documents
from harmonizer.io.atomic import replacing
from harmonizer.io.concept_lists import read_concept_ids
from harmonizer.io.corpus_reader import corpus_documents
from harmonizer.io.counting import UNITS
from harmonizer.io.document_lists import read_document_ids
from harmonizer.io.found_groups import joined_groups, read_all_labels, widened_groups
from harmonizer.io.round_folder import RoundFolder, RunFile, round_folder, run_files, run_name
from harmonizer.io.rules import UNLISTED
from harmonizer.io.streams import opened
from harmonizer.io.writing import output_format, write_corpus

__all__ = [
    "SPACY_MODEL",
    "UNITS",
    "UNLISTED",
    "FirstRows",
    "RoundFolder",
    "RunFile",
    "annotated_documents",
    "corpus_documents",
    "first_rows",
    "joined_groups",
    "opened",
    "output_format",
    "parse_labels",
    "read_all_labels",
    "read_concept_ids",
    "read_document_ids",
    "replacing",
    "round_folder",
    "run_files",
    "run_name",
    "widened_groups",
    "write_corpus",
]
