"""What a reader does not keep is counted, and a file of such things alone is not valid."""

import pytest

import harmonizer
from harmonizer.core.problems import ProblemLog, Warnings
from harmonizer.core.records import ReceiptRecord, read_record
from harmonizer.formats.base.raw import Alternative, LabelSet, RawDocument, RawMention
from harmonizer.formats.shared.json.unread_spans import skip_unread_spans
from harmonizer.plugins import FORMATS
from tests.builders import iexml


@pytest.fixture
def validate(tmp_path, monkeypatch):
    """Validates a file whose reader skips two relations and a layer, and gives these mentions."""
    (path := tmp_path / "corpus.pubtator").write_text("1|t|IL-2 binds.\n1|a|It does.\n")
    corpus = harmonizer.read_corpus(path)

    def validate(mentions, *, may_be_mentions):
        def read(self, stream, log, request):
            log.about("a.ann").skip("relations", 2)
            log.skip("spans of the layer “x”", may_be_mentions=may_be_mentions)
            log.skip("events", 0)
            yield RawDocument("1", mentions=mentions)

        monkeypatch.setattr(FORMATS["pubtator"], "read", read)
        return harmonizer.validate(path, corpus)[1]

    return validate


def test_the_receipt_counts_what_was_not_read_beside_the_mentions(validate):
    receipt = validate([RawMention(0, 4, "IL-2", LabelSet((Alternative("PRGE"),)))], may_be_mentions=True)
    assert receipt.as_dict()["unread"] == {"relations": 2, "spans of the layer “x”": 1}
    assert receipt.mentions == 1


def test_a_file_whose_only_annotations_were_not_read_is_refused(validate):
    with pytest.raises(harmonizer.InputError, match=r"unread-annotations.*layer “x” \(1\)"):
        validate([], may_be_mentions=True)


def test_a_receipt_that_was_stored_without_the_counts_opens(validate):
    stored = validate([], may_be_mentions=False).as_dict()
    del stored["unread"]
    assert read_record(ReceiptRecord, stored) == stored


def test_the_counts_of_parts_add_up():
    one, other = ProblemLog(), ProblemLog()
    one.skip("relations", 2)
    other.skip("relations")
    other.skip("events")
    assert Warnings.joined([one.found, other.found]).unread == {"relations": 3, "events": 1}


@pytest.mark.parametrize(
    ("value", "spans"),
    [
        ([[0, 4, "Gene"], [5, 9, "Gene"]], 2),
        ([{"result": [{"value": {"start": 0, "end": 4, "taxonomy": [["Gene"]]}}]}], 1),
        ([{"span": {"begin": 0, "end": 4}, "obj": "Gene"}], 1),
        ([{"startOffset": 0, "endOffset": 4, "tag": "Gene"}], 1),
        ([{"start": 0, "end": 4, "text": "IL-2"}], 0),
        ({"tokens": [{"start": 0, "end": 4, "tag": "NN"}]}, 0),
        ({"start": "2020-01-01", "source": "PubMed", "pages": [1, 2]}, 0),
    ],
)
def test_only_what_has_offsets_and_a_label_is_taken_for_spans(value, spans):
    skip_unread_spans({"text": "IL-2", "found": value}, log := ProblemLog())
    assert log.unread_mentions.total() == spans


def test_inline_xml_that_marks_mentions_with_other_elements_is_refused(folder):
    with pytest.raises(harmonizer.InputError, match=r"unread-annotations.*<gene> elements \(2\)"):
        folder.validate(iexml("<gene>IL-2</gene> and <gene>p53</gene> <i>in vitro</i>"))
    assert folder.validate(iexml("IL-2 <i>in vitro</i>"))[1].unread == {}
