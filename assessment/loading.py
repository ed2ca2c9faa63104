"""Stored rows as the harmonizer's objects. They load a shard at a time, when it is needed."""

import harmonizer
from assessment import store
from assessment.models import Corpus
from harmonizer import stored


def open_corpus(corpus: Corpus) -> harmonizer.Corpus:
    return stored.StoredCorpus(corpus.stored, store.Files())


def open_annotations(record: stored.Record, corpus: harmonizer.Corpus) -> harmonizer.Annotations:
    return stored.load_annotations(record, corpus, store.Files())
