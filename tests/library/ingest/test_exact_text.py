"""A corpus keeps its text and offsets as they were given, in and out."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import harmonizer
from harmonizer import SemanticGroups, Span
from harmonizer.files import write_corpus
from harmonizer.storage import StoredCorpus, save_corpus
from tests.builders import S, citation, codes_of, corpus_of, described, extents, layer
from tests.library.format_samples import bioc_annotation, bioc_collection, bioc_passage

EXACT = ["iexml", "standoff", "bioc", "bioc-json", "brat", "jsonl", "parquet"]
SPACES = st.sampled_from(["", " ", "  ", "\n", "  \n\n\n", "\r\n\r\n", "\n ", "\t", "\u00a0\n"])
TITLE, BODY = "IL-2 in mice.", "Aspirin eased severe asthma."


def texts(corpus):
    return [document.text for document in corpus]


class Store(dict):
    def put(self, content):
        self[key := str(len(self))] = content
        return key


@settings(max_examples=12)
@given(spaces=st.tuples(SPACES, SPACES, SPACES, SPACES))
def test_text_and_offsets_pass_through_every_format(folder, spaces):
    text = f"{spaces[0]}TNF-α binds.{spaces[1]}It eased{spaces[2]}asthma.{spaces[3]}"  # noqa: RUF001
    corpus = harmonizer.read_corpus(folder.file(json.dumps({"id": "1", "text": text})))
    assert texts(corpus) == [text]
    spans = layer(corpus, (text.index("TNF"), text.index(" binds")), (text.index("eased"), text.rindex(".")))
    for format in [*EXACT, "pubtator"]:
        harmonizer.write(spans, path := folder.path / "out.tar", format=format)
        again = harmonizer.read_corpus(path)
        assert extents(harmonizer.read(path, again)) == extents(spans), format
        assert extents(harmonizer.read(path, corpus)) == extents(spans), format
        assert format == "pubtator" or texts(again) == [text], format
    write_corpus(corpus, download := folder.path / "corpus.xml")
    assert list(harmonizer.read_corpus(download)) == list(corpus)


def test_a_table_counts_in_the_organisers_own_file(folder):
    text = f"\n{TITLE}  \r\n\r\n\r\n{BODY}\r\n"
    corpus = harmonizer.read_corpus(folder.file(text, "texts/1.txt").parent)
    start = text.index("severe")
    found = folder.read(f"document,start,end,group\n1,{start},{start + 13},DISO\n", corpus)
    assert (texts(corpus), described(found)) == ([text], [("severe asthma", "DISO")])
    # As a program counts that has opened the file in text mode.
    start = text.replace("\r", "").index("severe")
    table = f"document,start,end,group,text\n1,{start},{start + 13},DISO,severe asthma\n"
    annotations, receipt = folder.validate(table, corpus)
    assert list(annotations) == list(found)
    assert receipt.warning_counts == {"offsets-recounted": 1}


def test_joining_iexmls_elements_with_a_space_gives_the_corpus_offsets(folder):
    text = f" {TITLE} \n\n{BODY}"
    write_corpus(harmonizer.read_corpus(folder.file(text, "1.txt")), download := folder.path / "corpus.xml")
    elements = etree.parse(download).iter("ArticleTitle", "AbstractText")
    assert " ".join("".join(element.itertext()) for element in elements).index(BODY) == text.index(BODY)


def test_pubtators_text_is_what_its_offsets_count(folder):
    content = f"1|t|\n1|a|{S}\n\n2|t|{TITLE} \n2|a|{BODY}\n\n3|t|{TITLE}\n3|a|\n"
    assert texts(harmonizer.read_corpus(folder.file(content))) == [f" {S}", f"{TITLE}  {BODY}", TITLE]


ARTICLE = {
    "id": "7",
    "infons": {"license": 'CC "BY"'},
    "passages": [
        {"infons": {"section_type": "TITLE", "type": "front"}, "offset": 3, "text": f"{TITLE}\n"},
        {"infons": {"section_type": "FIG"}, "offset": 17, "text": ""},
        {"infons": {"section_type": "RESULTS", "a<b": "&"}, "offset": 40, "text": f" {BODY}"},
        {"infons": {}, "offset": 69, "text": "Ends."},
    ],
}


@pytest.mark.parametrize("through", ["iexml", "bioc", "bioc-json", "storage"])
def test_bioc_keeps_its_passages_offsets_and_infons(folder, through):
    corpus = harmonizer.read_corpus(folder.file(json.dumps(ARTICLE)))
    assert texts(corpus)[0][41:48] == "Aspirin"
    if through == "storage":
        corpus = StoredCorpus(save_corpus(corpus, store := Store()), store)
    else:
        write_corpus(corpus, path := folder.path / "between", format=through)
        corpus = harmonizer.read_corpus(path)
    harmonizer.write(layer(corpus, ("7", 41, 48, "CHED")), path := folder.path / "out.json")
    (written,) = json.loads(path.read_text())["documents"]
    assert written["infons"] == {**ARTICLE["infons"], "offset_unit": "code-points"}
    assert [
        {key: own[key] for key in ("infons", "offset", "text")} for own in written["passages"]
    ] == ARTICLE["passages"]
    assert written["passages"][2]["annotations"][0]["locations"] == [{"offset": 41, "length": 7}]


@pytest.mark.parametrize(("offset", "start"), [(24, 14), (5, 14), (0, 14), (14, 0)])
@pytest.mark.parametrize("mention", ["Aspirin", ""])
def test_annotations_outrank_a_wrong_passage_offset(folder, offset, start, mention):
    annotations = bioc_annotation(mention, (start, 7)) + bioc_annotation("asthma", (start + 21, 6))
    content = bioc_collection(bioc_passage(0, TITLE), bioc_passage(offset, BODY, annotations))
    found, receipt = folder.validate(content)
    assert (texts(found.corpus), extents(found)) == ([f"{TITLE} {BODY}"], [(14, 21), (35, 41)])
    assert receipt.warning_counts == {"passage-offset": 1}


def test_a_huge_passage_offset_does_not_become_spaces(folder):
    warnings, content = [], bioc_collection(bioc_passage(0, TITLE), bioc_passage(10**11, BODY))
    corpus = harmonizer.read_corpus(folder.file(content), on_warning=warnings.append)
    assert (texts(corpus), [own.code for own in warnings]) == ([f"{TITLE} {BODY}"], ["passage-offset"])


@pytest.mark.parametrize(
    "text",
    [
        "AZD1152 inhibits Aurora B.",
        "AZD1152 inhibits it.\nMLN8237 does too.\nBoth work.",
        "<5% of them had it.",
        "Doses were these.\n1\t10\t20\tmg\nAll did well.\n",
    ],
)
def test_prose_is_not_taken_for_a_format(folder, text):
    folder.file("Other.", "texts/noticeboard.txt")
    corpus = harmonizer.read_corpus(folder.file(text, "texts/1.txt").parent)
    assert (corpus.ids, texts(corpus)) == (["1", "noticeboard"], [text, "Other."])


@pytest.mark.parametrize("start", [0, 14, 15], ids=["own", "running", "wider"])
@pytest.mark.parametrize("lines", ["1|t|{}\n", "1|t|{}\n1|a|\n"])
def test_pubtator_with_a_record_for_each_passage(folder, start, lines):
    content = (
        f"{lines.format(TITLE)}1\t0\t4\tIL-2\tGene\n\n"
        f"{lines.format(BODY)}1\t{start + 21}\t{start + 27}\tasthma\tDisease\n1\tremark\tchecked twice\n"
    )
    found, receipt = folder.validate(content)
    assert (texts(found.corpus), extents(found)) == ([f"{TITLE} {BODY}"], [(0, 4), (35, 41)])
    assert receipt.warnings == ()


@pytest.mark.parametrize("kinds", [("front", "paragraph"), ("t", "t")])
def test_pubtator_with_a_line_for_each_passage(folder, kinds):
    content = f"1|{kinds[0]}|{TITLE}\n1|{kinds[1]}|{BODY}\n1\t0\t4\tIL-2\tGene\n1\t35\t41\tasthma\tDisease\n"
    assert extents(folder.read(content)) == [(0, 4), (35, 41)]


@pytest.mark.parametrize("format", [*EXACT, "pubtator", "tsv"])
def test_parts_and_any_label_are_kept_or_counted_as_lost(folder, format):
    groups = SemanticGroups(["SÍNTOMA", "cell-line"])
    corpus = harmonizer.read_corpus(folder.file("cáncer de pulmón y de\nmama, leve", "1.txt"))
    spans = [
        Span("1", 0, 26, "SÍNTOMA", parts=((0, 6), (19, 26))),
        Span("1", 0, 16, "SÍNTOMA"),
        Span("1", 19, 26, "cell-line"),
    ]
    written = harmonizer.annotate(corpus, spans, groups=groups)
    losses = harmonizer.write(written, path := folder.path / "out.tar", format=format)
    found, receipt = harmonizer.validate(path, corpus, groups=groups, stop_words=())
    assert (extents(found), found.counts, receipt.warnings) == (extents(written), written.counts, ())
    if format in ("standoff", "pubtator"):
        assert losses == {"gaps inside spans": 1}
    else:
        assert (list(found), losses) == (list(written), {})


def test_parts_move_with_a_text_that_has_other_white_space(folder):
    words = '<w id="1">IL-2</w>\n\n<w id="2">gene</w>  <w id="3">activates</w>'
    (span,) = folder.read(citation(f' <e id=":::PRGE:1,3">{words}</e> STAT5 in mice.'), corpus_of(S))
    assert span.parts == ((0, 4), (10, 19))


def test_a_table_cannot_hold_a_corpus(tmp_path):
    assert codes_of(write_corpus, corpus_of(S), tmp_path / "corpus.tsv") == ["bad-setting"]
