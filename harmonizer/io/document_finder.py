"""Finding each of a file's documents in the corpus: by its id or, where that does not tell, by its text."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from harmonizer.core.corpus import Corpus, Section
from harmonizer.core.problems import ProblemLog, quoted
from harmonizer.io.batches import Numbered
from harmonizer.io.raw import RawDocument

COPY_MARK = "~"
"""A corpus that has two texts under the id 7 knows the second as 7~2."""

_COPY = re.compile(rf"(.+){COPY_MARK}\d+")
_OPENING = 30
_REWRITTEN_NUMBER = re.compile(r"\d+[.,]0+|\d(?:[.,]\d+)?[eE]\+\d+|\d{1,3}(?:[.,\s]\d{3})+")


def _visible(text: str) -> str:
    return "".join(text.split())


def _key(visible: str) -> bytes:
    return hashlib.sha256(visible.encode()).digest()


class _TextIndex:
    """The corpus's texts without their white space, as digests."""

    def __init__(self, corpus: Corpus) -> None:
        self.by_text: defaultdict[bytes, list[int]] = defaultdict(list)
        self.by_opening, self.longest = dict[str, int](), 0
        self._turns: Counter[int] = Counter()
        texts = (text for shard in corpus.shards() for text in shard.texts)
        for number, visible in enumerate(map(_visible, texts)):
            self.by_text[_key(visible)].append(number)
            self.by_opening.setdefault(visible[:_OPENING], number)
            self.longest = max(self.longest, len(visible))

    def find(self, text: str) -> int | None:
        """Failing all else, a document that starts alike lets the aligner show the difference."""
        numbers = self.by_text.get(_key(visible := _visible(text)))
        return self.in_turn(numbers) if numbers else self.by_opening.get(visible[:_OPENING])

    def in_turn(self, numbers: list[int]) -> int:
        """Documents that nothing tells apart are taken to come in the corpus's order."""
        if len(numbers) == 1:
            return numbers[0]
        self._turns[numbers[0]] += 1
        return numbers[(self._turns[numbers[0]] - 1) % len(numbers)]


class DocumentFinder:
    def __init__(self, corpus: Corpus, log: ProblemLog) -> None:
        self._corpus, self._log = corpus, log
        self.numbers = {id: number for number, id in enumerate(corpus.ids)}
        copies = (_COPY.fullmatch(id) for id in corpus.ids if COPY_MARK in id)
        self._originals = {self.numbers[found[0]]: found[1] for found in copies if found}
        self._repeated_ids = set(self._originals.values())

    @cached_property
    def _texts(self) -> _TextIndex:
        return _TextIndex(self._corpus)

    def numbered(self, sources: Iterable[RawDocument]) -> Iterator[Numbered]:
        for source in self._whole(sources):
            number = self.numbers.get(source.id)
            if number is None:
                number = self._without_id(source)
            elif source.id in self._repeated_ids and source.text is not None:
                number = self._among_copies(source, number)
            if number is not None:
                yield number, source

    def _without_id(self, source: RawDocument) -> int | None:
        if source.text is None or (source.id and not source.is_named_by_file):
            if source.id:
                message = f"The corpus has no document {quoted(source.id)}."
                if _REWRITTEN_NUMBER.fullmatch(source.id):
                    message += " A spreadsheet or a data frame may have taken the id for a number."
                problem = "unknown-document", message
            else:
                problem = "missing-id", "This document has neither an id nor a text."
            self._log.error(source.problem(*problem, source.line))
            return None
        if (number := self._texts.find(source.text)) is None:
            message = f"The corpus has no document with {'this id or ' if source.id else ''}the text "
            self._log.error(
                source.problem("unknown-document", f"{message}{quoted(source.text)}.", source.line)
            )
            return None
        fault = f"The corpus has no id {quoted(source.id)}" if source.id else "The file gives no id"
        source.id = self._corpus.ids[number]
        self._log.warn(source.problem("found-by-text", f"{fault}; the text tells the document.", source.line))
        return number

    def _among_copies(self, source: RawDocument, first: int) -> int:
        same_text = self._texts.by_text.get(_key(_visible(source.text or "")), ())
        copies = [n for n in same_text if n == first or self._originals.get(n) == source.id]
        number = self._texts.in_turn(copies or [first])
        if number != first:
            message = f"This id stands for several texts, and this one is {quoted(self._corpus.ids[number])}."
            self._log.warn(source.problem("renamed-document", message, source.line))
            source.id = self._corpus.ids[number]
        return number

    def _whole(self, sources: Iterable[RawDocument]) -> Iterator[RawDocument]:
        """Loose sentences are gathered until they make up a document of the corpus."""
        sentences, digest, size = list[RawDocument](), hashlib.sha256(), 0
        for source in sources:
            is_complete = True
            if source.is_sentence:
                sentences.append(source)
                digest.update((visible := _visible(source.text or "")).encode())
                size += len(visible)
                is_complete = size > self._texts.longest or digest.digest() in self._texts.by_text
            if sentences and is_complete:
                yield _joined(sentences)
                sentences, digest, size = [], hashlib.sha256(), 0
            if not source.is_sentence:
                yield source
        if sentences:
            yield _joined(sentences)


def _joined(sentences: list[RawDocument]) -> RawDocument:
    texts = [sentence.text or "" for sentence in sentences]
    whole, marks, origin = RawDocument("", sentences[0].line, " ".join(texts)), [], 0
    for sentence, text in zip(sentences, texts, strict=True):
        marks.append(sentence.marks + np.array([origin, origin, 0]))
        whole.label_sets += sentence.label_sets
        whole.token_lines += [(origin + start, line) for start, line in sentence.token_lines]
        origin += len(text) + 1
    whole.file = sentences[0].file
    whole.sections, whole.marks = [Section(0, origin - 1)], np.concatenate(marks)
    return whole
