"""What the exports of annotation editors share: several annotators, and offsets from a browser."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import PrivateAttr

from harmonizer.core.problems import Problem, ProblemLog
from harmonizer.formats.base.counting import Counting
from harmonizer.formats.base.divisions import Piece, set_pieces
from harmonizer.formats.base.raw import RawDocument, ReadRequest
from harmonizer.formats.shared.json.browser_offsets import CRLF_AS_ONE, best_countings
from harmonizer.formats.shared.json.records import Record, scalar
from harmonizer.formats.shared.json.shapes import DOCUMENT_KEYS, Paths, ShapedJson, every


def id_paths(*holders: str) -> Paths:
    return tuple(f"{holder}{key}" for holder in holders for key in DOCUMENT_KEYS)


def note_other_annotators(document: RawDocument, log: ProblemLog, annotators: int, mentions: int) -> None:
    """One person's or one model's work is read, since several together would be nobody's."""
    if annotators > 1:
        message = f"The document was annotated {annotators} times; the last is read."
        log.warn(Problem("other-annotations", message, document.line, document.id or None))
    log.skip("mentions of other annotators", mentions)


class EditorJson(ShapedJson):
    """An editor passes on whatever fields it was given, so an id among them may be none of the corpus's.

    A subclass gives all `stated_ids` to its document as `other_ids`, so that the text can stand in for them.
    """

    # For each field of a counting and each of its values, the documents of the file that prove it.
    _proofs: Counter[tuple[int, str]] = PrivateAttr(default_factory=Counter)

    def stated_ids(self, record: Record) -> list[str]:
        return _ids(every(record, self.id_keys))

    def id_of(self, record: Record, request: ReadRequest) -> str:
        ids = self.stated_ids(record)
        if not ids and (request.is_corpus or self.text_of(record) is None):
            ids = _ids(every(record, self.row_id_keys))
        return ids[0] if ids else ""

    def note_counting(self, pieces: Sequence[Piece], countings: Sequence[Counting]) -> bool:
        """Returns whether the document leaves no doubt."""
        best = best_countings(pieces, countings)
        self._proofs.update(set.intersection(*(set(enumerate(counting)) for counting in best)))
        return len(set(best.values())) == 1

    def set_counted(
        self,
        document: RawDocument,
        pieces: Sequence[Piece],
        countings: Sequence[Counting],
        log: ProblemLog,
    ) -> None:
        """The document decides, then the rest of the file, and then the order of the `countings`."""
        best = best_countings(pieces, countings)
        chosen = next(iter(best))
        if len(set(best.values())) > 1:
            proofs = {
                counting: sum(self._proofs[field] for field in enumerate(counting)) for counting in best
            }
            chosen, *rivals = (counting for counting in best if proofs[counting] == max(proofs.values()))
            if rival := next((counting for counting in rivals if best[counting] != best[chosen]), None):
                message = f"The offsets are taken to {chosen}. They also fit the text if they {rival}."
                log.warn(Problem("unit-in-doubt", message, document.line, document.id or None))
        document.offset_unit = chosen.unit
        if chosen.layout == CRLF_AS_ONE:
            pieces = [(text.replace("\r\n", "\n"), mentions) for text, mentions in pieces]
        set_pieces(document, pieces, " ")


def _ids(values: Iterable[Any]) -> list[str]:
    """A field such as `document` may as well hold the text. A data frame makes 7.0 of 7."""
    plain = (int(value) if isinstance(value, float) and value.is_integer() else value for value in values)
    ids = (scalar(value) for value in plain if not isinstance(value, dict | list))
    return [id for id in ids if len(id.split(maxsplit=1)) == 1]
