"""Hugging Face datasets for token classification: records of `tokens` and `ner_tags`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import Field

from harmonizer.core.corpus import SHARD_SIZE
from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.formats.shared.shapes import DOCUMENT_KEYS, first
from harmonizer.formats.shared.tags import TokenText, tagged_sentences
from harmonizer.io.archive_writer import Files
from harmonizer.io.format import FORMATS, PROVENANCE, Documents, FileSetFormat, Loss
from harmonizer.io.json_format import JsonFormat
from harmonizer.io.json_records import Record, field, scalar
from harmonizer.io.raw import RawDocument, ReadRequest
from harmonizer.io.streams import Stream

_TOKEN_KEYS = ("tokens", "words")
# A record with predictions often still has the gold tags beside them.
_TAG_KEYS = ("predictions", "predicted_tags", "pred_tags", "ner_tags", "tags", "ner", "labels")
_SENTENCES = "joined sentences"
_CARD = """---
task_categories:
- token-classification
task_ids:
- named-entity-recognition
configs:
- config_name: default
  data_files:
  - split: train
    path: train-*.jsonl
dataset_info:
  features:
  - name: document
    dtype: string
  - name: tokens
    sequence: string
  - name: ner_tags
    sequence:
      class_label:
        names: {names}
  - name: starts
    sequence: int32
---

# Named entities, written by calbc

{spans:,} mentions in {sentences:,} sentences of {documents:,} documents.
Unpack the files into a folder, and load it:

```python
from datasets import load_dataset

sentences = load_dataset("path/to/folder", split="train")
```

| Column | Content |
|---|---|
| `document` | The id of the sentence's document. |
| `tokens` | Runs of letters and digits, and single other characters, cut at the edges of mentions. |
| `ner_tags` | A BIO tag for each token. Of overlapping mentions the longest is kept. |
| `starts` | Where each token starts in its document's text, in code points. |

These files state no licence and no origin. Those of the corpus and of the annotations still apply.
"""


@FORMATS.register("huggingface")
class HuggingFace(JsonFormat, FileSetFormat):
    """Records of `tokens` and `ner_tags`. Written, they are a folder with a dataset card."""

    label = "Hugging Face dataset"
    position = 210
    endings = (".hf.tar", ".hf.zip")
    annotation_endings = ()
    lacks = (Loss.OVERLAPS, Loss.CONCEPTS, *PROVENANCE)
    keys = _TOKEN_KEYS

    tags: str = Field(
        default="", description="What numbered tags stand for, in their order, as in O,B-Gene,I-Gene."
    )

    @classmethod
    def is_own(cls, stream: Stream) -> bool:
        return stream.head.startswith('{"document":') and '],"starts":[' in stream.head

    def fit(self, record: Record) -> int:
        tokens = first(record, _TOKEN_KEYS)
        has_words = isinstance(tokens, list) and not (tokens and isinstance(tokens[0], dict))
        return self.LIKELY if has_words and _tag_keys(record) else 0

    def id_of(self, record: Record, request: ReadRequest) -> str:
        # Its `id` usually numbers the sentences.
        return scalar(first(record, (*DOCUMENT_KEYS, "id") if request.is_corpus else DOCUMENT_KEYS))

    def is_part(self, record: Record, id: str) -> bool:
        return bool(id)

    def joined(self, parts: list[Record]) -> Record:
        return {_SENTENCES: parts}

    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        text, line = TokenText(document), document.line or 0
        for sentence in record[_SENTENCES] if document.id else [record]:
            tokens = field(sentence, "tokens" if "tokens" in sentence else "words", list)
            tags = ["O"] * len(tokens) if request.is_corpus else self._tags(sentence, document, log)
            if len(tags) != len(tokens):
                raise refusal("bad-json", f"There are {len(tokens):,} tokens and {len(tags):,} tags.")
            for token, tag in zip(tokens, tags, strict=True):
                text.add_tagged(scalar(token), tag, line)
            text.end_sentence()
        text.finished()
        document.is_sentence, document.may_repeat = not document.id, True

    def _tags(self, sentence: Record, document: RawDocument, log: ProblemLog) -> list[str]:
        key, *others = _tag_keys(sentence) or ["ner_tags"]
        if others:
            message = f"The record has {quoted(key)} and {quoted(others[0])}; only the first of them is read."
            log.warn(Problem("other-tags", message, document.line, document.id or None))
        names = dict(enumerate(self.tags.split(","))) if self.tags else {}
        tags: list[Any] = [
            names.get(tag, tag) if isinstance(tag, int) else tag for tag in field(sentence, key, list)
        ]
        for tag in tags:
            if not isinstance(tag, str):
                advice = 'List the names in order, as in the format huggingface(tags="O,B-Gene,I-Gene").'
                raise refusal("bad-json", f"The tag {quoted(str(tag))} has no name. {advice}")
        return tags

    def add_mentions(
        self, document: RawDocument, stream: Stream, log: ProblemLog, request: ReadRequest
    ) -> None:
        """No file holds mentions apart from their text."""

    def files(self, documents: Documents) -> Files:
        groups, counts = set[str](), {"documents": 0, "sentences": 0, "spans": 0}
        documents, number = iter(documents), 0
        while batch := list(islice(documents, SHARD_SIZE)):
            lines = []
            for document, rows in batch:
                groups.update(row[2] for row in rows)
                counts["spans"] += len(rows)
                for sentence in tagged_sentences(document, rows):
                    record = {
                        "document": document.id,
                        "tokens": [document.text[start:end] for start, end, _ in sentence],
                        "ner_tags": [tag for _, _, tag in sentence],
                        "starts": [start for start, _, _ in sentence],
                    }
                    lines.append(json.dumps(record, separators=(",", ":")) + "\n")
            counts["documents"] += len(batch)
            counts["sentences"] += len(lines)
            yield f"train-{number:05}.jsonl", "".join(lines)
            number += 1
        names = ["O", *(f"{prefix}-{group}" for group in sorted(groups) for prefix in "BI")]
        yield "README.md", _CARD.format(names=json.dumps(names, ensure_ascii=False), **counts)


def _tag_keys(record: Record) -> list[str]:
    return [key for key in _TAG_KEYS if isinstance(record.get(key), list)]


def with_tag_names(rows: Iterable[Record], metadata: Mapping[bytes, bytes] | None) -> Iterator[Record]:
    """The rows of a Parquet file from Hugging Face, whose metadata has the names of the numbered tags."""
    names: dict[str, dict[int, str]] = {}
    for key in _TAG_KEYS:
        with suppress(LookupError, TypeError, ValueError, RecursionError):
            feature = json.loads((metadata or {})[b"huggingface"])["info"]["features"][key]
            feature = feature[0] if isinstance(feature, list) else feature["feature"]
            names[key] = dict(enumerate(feature["names"]))
    for row in rows:
        for key, own in names.items():
            if isinstance(row.get(key), list):
                row[key] = [own.get(tag, tag) if isinstance(tag, int) else tag for tag in row[key]]
        yield row
