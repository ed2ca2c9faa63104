"""Corpora and annotations as files kept under their digests, and the JSON stored about them. Public."""

from harmonizer.core.records import (
    AnalysisRecord,
    AnnotationsRecord,
    CorpusRecord,
    ErrorRecord,
    FullReport,
    IntervalRecord,
    Manifest,
    ProblemRecord,
    ReceiptRecord,
    ScoreRecord,
    ScoreReport,
    read_record,
)
from harmonizer.store.folder import FolderStore
from harmonizer.store.parquet import Store, StoredCorpus, load_annotations, save_annotations, save_corpus

__all__ = [
    "AnalysisRecord",
    "AnnotationsRecord",
    "CorpusRecord",
    "ErrorRecord",
    "FolderStore",
    "FullReport",
    "IntervalRecord",
    "Manifest",
    "ProblemRecord",
    "ReceiptRecord",
    "ScoreRecord",
    "ScoreReport",
    "Store",
    "StoredCorpus",
    "load_annotations",
    "read_record",
    "save_annotations",
    "save_corpus",
]
