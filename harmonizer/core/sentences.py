"""Sentences for a document that comes without any."""

from collections.abc import Iterable
from dataclasses import replace

from harmonizer.core.corpus import Document
from harmonizer.core.languages import ENGLISH, NO_LANGUAGE


def with_sentences(document: Document, language: str = ENGLISH) -> Document:
    if document.sentences:
        return document
    sentences = []
    for start, end, _ in document.sections:
        text = document.text[start:end]
        for low, high in _split(text, language):
            if sentence := text[low:high].strip():
                first = start + text.index(sentence[0], low)
                sentences.append((first, first + len(sentence)))
    return replace(document, sentences=tuple(sentences))


def _split(text: str, language: str) -> Iterable[tuple[int, int]]:
    # The splitters are imported here, because a corpus that has sentences need not wait for them.
    if language == NO_LANGUAGE:
        return [(0, len(text))]
    if language == ENGLISH:
        import nupunkt

        return nupunkt.sent_spans(text)
    import sentencex

    return (
        (found["start_index"], found["end_index"])
        for found in sentencex.get_sentence_boundaries(language, text)
    )
