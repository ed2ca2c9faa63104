"""PubAnnotation's JSON: a text, and denotations that point into it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import ClassVar

from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.formats.base.divisions import set_pieces
from harmonizer.formats.base.format import FORMATS
from harmonizer.formats.base.labels import concepts_among, parse_label
from harmonizer.formats.base.raw import RawDocument, RawMention, ReadRequest
from harmonizer.formats.base.values import whole_number
from harmonizer.formats.shared.features import is_concept_id
from harmonizer.formats.shared.json.format import JsonFormat
from harmonizer.formats.shared.json.records import Record, field, objects, offset, scalar

_FRAGMENT = "_FRAGMENT"
_CHAINED = "_lexicallyChainedTo"
_MAX_FRAGMENTS = 64
_DIVISION_LISTS = ("divs", "divisions")
# Each project names its own predicates. These link a mention to a concept, whatever that looks like.
_DENOTES = re.compile(r"denotes|(?:has_?)?(?:database|db)_?id|normali[sz](?:ed|ation)(?:_?id)?|same_?as")
# And these say something else about it, even if their object is an id.
_CONTEXT = re.compile(
    r"source|evidence|provenance|project|annotator|corresponding|in_?taxon|organism|species"
)


@FORMATS.register("pubannotation")
class PubAnnotation(JsonFormat):
    """A text with denotations, as the PubAnnotation repository has them."""

    label = "PubAnnotation JSON"
    position = 70
    keys = ("denotations", "tracks", "divs")
    keys_without_mentions = ("sourceid",)
    id_keys = ("sourceid", "id")
    # They are counted track by track.
    unread: ClassVar[Mapping[str, str]] = {}

    def fit(self, record: Record) -> int:
        return self.LIKELY if "sourceid" in record and "divisions" in record else super().fit(record)

    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        # A division that has no text of its own only marks a stretch of the document's.
        divisions = [found for key in _DIVISION_LISTS for found in objects(record, key) if "text" in found]
        texts = (
            [record] if record.get("text") is not None or not divisions else sorted(divisions, key=_number)
        )
        pieces = [(field(text, "text", str), _mentions(text, document, log)) for text in texts]
        if texts[0].get("text") is None:
            document.mentions = pieces[0][1]
        else:
            set_pieces(document, pieces, "\n")
        document.is_listed, document.division = True, _number(record)
        # A project has only those divisions of an article that it annotates.
        is_article = record.get("sourcedb") == "PMC"
        document.is_excerpt |= is_article or "divid" in record or bool(divisions)
        if is_article and document.id.isdecimal():
            document.other_ids = (f"PMC{document.id}",)


def _number(division: Record) -> int:
    return whole_number(str(division.get("divid"))) or 0


def _mentions(record: Record, document: RawDocument, log: ProblemLog) -> list[RawMention]:
    by_track = [_denotations(track, document, log) for track in (record, *objects(record, "tracks"))]
    if (tracks := sum(map(bool, by_track))) > 1:
        message = f"The document has mentions of {tracks} projects; those of all are read."
        log.warn(Problem("other-annotations", message, document.line, document.id or None))
    return [mention for mentions in by_track for mention in mentions]


def _denotations(track: Record, document: RawDocument, log: ProblemLog) -> list[RawMention]:
    denotations, relations = objects(track, "denotations"), objects(track, "relations")
    concepts: defaultdict[str, list[str]] = defaultdict(list)
    for attribute in objects(track, "attributes"):
        concepts[scalar(attribute.get("subj"))].append(_concepts(attribute))
    # A mention with gaps is either a list of spans, or a chain from its last part back through fragments.
    fragments = {scalar(d.get("id")): _extents(d) for d in denotations if d.get("obj") == _FRAGMENT}
    chained = [relation for relation in relations if relation.get("pred") == _CHAINED]
    earlier = {scalar(relation.get("subj")): scalar(relation.get("obj")) for relation in chained}
    unused, mentions = dict.fromkeys(fragments), []
    for denotation in denotations:
        if (label := scalar(denotation.get("obj"))) == _FRAGMENT:
            continue
        id, extents = scalar(denotation.get("id")), _extents(denotation)
        listed = concepts.pop(id, [])
        log.skip("attributes", listed.count(""))
        label_set = parse_label(label, ";".join(filter(None, listed)))
        while id in earlier and (id := earlier[id]) in fragments:
            unused.pop(id, None)
            if len(extents := extents + fragments[id]) > _MAX_FRAGMENTS:
                raise refusal("bad-json", f"The chain of fragments through {quoted(id)} does not end.")
        mentions.append(RawMention.in_parts(extents, "", label_set, document.line))
    for id in unused:
        message = f"The fragment {quoted(id)} is chained to no mention."
        log.leave_out(Problem("mention-part", message, document.line, document.id))
    log.skip("attributes", sum(map(len, concepts.values())) + len(objects(track, "modifications")))
    log.skip("relations", len(relations) - len(chained))
    log.skip("blocks", len(objects(track, "blocks")))
    return mentions


def _concepts(attribute: Record) -> str:
    if isinstance(value := attribute.get("obj"), bool) or not isinstance(value, str | int):
        return ""
    # A predicate may have a prefix, or be an address.
    predicate, value = re.split("[:/#]", scalar(attribute.get("pred")).lower())[-1], scalar(value)
    if listed := concepts_among({predicate: value}):
        return listed
    is_link = _DENOTES.fullmatch(predicate) or (is_concept_id(value) and not _CONTEXT.search(predicate))
    return value if is_link else ""


def _extents(denotation: Record) -> list[tuple[int, int]]:
    is_list = isinstance(denotation.get("span"), list)
    spans = (objects(denotation, "span") or [Record()]) if is_list else [field(denotation, "span", dict)]
    return [(offset(span, "begin"), offset(span, "end")) for span in spans]
