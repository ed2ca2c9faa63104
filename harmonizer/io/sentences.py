"""Sentences for a document that comes without any."""

from dataclasses import replace

from harmonizer.core.corpus import Document


def with_sentences(document: Document) -> Document:
    if document.sentences:
        return document
    import nupunkt  # Only here, because a corpus that has sentences need not wait for it.

    sentences = []
    for start, end, _ in document.sections:
        text = document.text[start:end]
        for low, high in nupunkt.sent_spans(text):
            if sentence := text[low:high].strip():
                first = start + text.index(sentence[0], low)
                sentences.append((first, first + len(sentence)))
    return replace(document, sentences=tuple(sentences))
