"""PubAnnotation's JSON: a text, and denotations that point into it."""

from collections import defaultdict

from harmonizer.core.problems import Problem, ProblemLog, quoted, refusal
from harmonizer.io.format import FORMATS
from harmonizer.io.json_format import JsonFormat
from harmonizer.io.json_records import Record, field, objects, offset, scalar
from harmonizer.io.labels import concepts_among, parse_label
from harmonizer.io.raw import RawDocument, RawMention, ReadRequest

_FRAGMENT = "_FRAGMENT"
_CHAINED = "_lexicallyChainedTo"
_MAX_FRAGMENTS = 64


@FORMATS.register("pubannotation")
class PubAnnotation(JsonFormat):
    """A text with denotations, as the PubAnnotation repository has them."""

    label = "PubAnnotation JSON"
    position = 70
    keys = ("denotations", "tracks")
    keys_without_mentions = ("sourceid",)
    id_keys = ("sourceid", "id")

    def fill(self, document: RawDocument, record: Record, log: ProblemLog, request: ReadRequest) -> None:
        document.is_listed = True
        if record.get("text") is not None:
            document.set_plain_text(field(record, "text", str))
        for track in (record, *objects(record, "tracks")):
            _add_denotations(document, track, log)


def _add_denotations(document: RawDocument, track: Record, log: ProblemLog) -> None:
    denotations = objects(track, "denotations")
    concepts: defaultdict[str, list[str]] = defaultdict(list)
    for attribute in objects(track, "attributes"):
        if isinstance(value := attribute.get("obj"), str | int):
            listed = concepts_among({scalar(attribute.get("pred")).lower(): str(value)})
            if listed:
                concepts[scalar(attribute.get("subj"))].append(listed)
    # A mention with gaps is either a list of spans, or a chain from its last part back through fragments.
    fragments = {scalar(d.get("id")): _extents(d) for d in denotations if d.get("obj") == _FRAGMENT}
    earlier = {
        scalar(relation.get("subj")): scalar(relation.get("obj"))
        for relation in objects(track, "relations")
        if relation.get("pred") == _CHAINED
    }
    unused = dict.fromkeys(fragments)
    for denotation in denotations:
        if (label := scalar(denotation.get("obj"))) == _FRAGMENT:
            continue
        id, extents = scalar(denotation.get("id")), _extents(denotation)
        label_set = parse_label(label, ";".join(concepts.pop(id, ())))
        while id in earlier and (id := earlier[id]) in fragments:
            unused.pop(id, None)
            if len(extents := extents + fragments[id]) > _MAX_FRAGMENTS:
                raise refusal("bad-json", f"The chain of fragments through {quoted(id)} does not end.")
        document.mentions.append(RawMention.in_parts(extents, "", label_set, document.line))
    for id in unused:
        message = f"The fragment {quoted(id)} is chained to no mention."
        log.leave_out(Problem("mention-part", message, document.line, document.id))


def _extents(denotation: Record) -> list[tuple[int, int]]:
    is_list = isinstance(denotation.get("span"), list)
    spans = (objects(denotation, "span") or [Record()]) if is_list else [field(denotation, "span", dict)]
    return [(offset(span, "begin"), offset(span, "end")) for span in spans]
