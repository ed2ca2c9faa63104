import pytest

import harmonizer
from tests.builders import IL2, STAT5, S, article_set, citation, corpus_of, described, extents, iexml, tagged

WORDS = '<w id="1">IL-2</w> <w id="2">gene</w> <w id="3">activates</w>'
ALL = "IL-2 gene activates"


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        (
            'id="Uniprot:P01308:T028:PRGE|UMLS:C1337112: T028: PRGE"',
            [(ALL, "PRGE", "UMLS:C1337112:T028", "Uniprot:P01308:T028")],
        ),
        ('id=":::PRGE"', [(ALL, "PRGE")]),
        ('id=":::spe"', [(ALL, "SPE")]),
        ('id=":::pgn"', [(ALL, "PRGE")]),
        ('id="gene"', [(ALL, "PRGE")]),
        ('id="Uniprot:P01308:T028"', [(ALL, "PRGE", "Uniprot:P01308:T028")]),
        ('id="uniprot:P01308"', [(ALL, "PRGE", "uniprot:P01308")]),
        ('id="X:1:T116,T126"', [(ALL, "PRGE", "X:1:T116,T126")]),
        ('id="X:1:T116,T121"', [(ALL, "CHED", "X:1:T116,T121"), (ALL, "PRGE", "X:1:T116,T121")]),
        ('id="X:1:T116:CHEM"', [(ALL, "PRGE", "X:1:T116")]),
        ('id="X:1:T116:CHED"', [(ALL, "CHED", "X:1:T116")]),
        ('id="X:1::LIVB"', [(ALL, "SPE", "X:1")]),
        ('id="X:1:T098:LIVB"', []),
        ('id="MESH:D003920:DISO"', [(ALL, "DISO", "MESH:D003920")]),
        ('id="UMLS:C0006142:T191: 2,3"', [("gene activates", "DISO", "UMLS:C0006142:T191")]),
        ('id=":::diso:2,3"', [("gene activates", "DISO")]),
        ('id="::::ched:1"', [("IL-2", "CHED")]),
        ('id=":::prge:1|:::diso:2,3"', [("IL-2", "PRGE"), ("gene activates", "DISO")]),
        (
            'id="(UMLS:C1:T047:DISO|UMLS:C2:T047:DISO):1,3"',
            [(ALL, "DISO", "UMLS:C1:T047", "UMLS:C2:T047")],
        ),
        ('ct="prge|ched"', [(ALL, "CHED"), (ALL, "PRGE")]),
        ('grp="CHEM"', [(ALL, "CHED")]),
        ('id=":::PRGE" sub="PRGE:protein"', [(ALL, "PRGE")]),
        ('id="ncbi:9606" ct="spe"', [(ALL, "SPE", "ncbi:9606")]),
        ('id="CHEBI:CHEBI:15365::CHED"', [(ALL, "CHED", "CHEBI:15365")]),
        ('id="X:1::PRGE|x:1::prge"', [(ALL, "PRGE", "X:1")]),
        ("""id='X:a&gt;"b"&amp;c::PRGE' note="&lt;/e>" """, [(ALL, "PRGE", 'X:a>"b"&c')]),
    ],
)
def test_every_form_of_id(folder, attributes, expected):
    annotations, receipt = folder.validate(iexml(f"<e {attributes}>{WORDS}</e> STAT5."))
    assert described(annotations) == expected
    assert set(receipt.warning_counts) == (set() if expected else {"unknown-label"})


def test_word_ids_are_labels_that_may_start_anywhere(folder):
    content = '<e id=":::diso:8,0"><w id="7">acute</w> <w id="8">liver</w> <w id="0">failure</w></e>'
    assert described(folder.read(iexml(content))) == [("liver failure", "DISO")]


def test_a_list_with_gaps_can_give_its_outer_extent_and_a_warning(folder):
    annotations, receipt = folder.validate(iexml(f'<e id=":::prge:1,3">{WORDS}</e>'), outer_extents=True)
    assert described(annotations) == [(ALL, "PRGE")]
    assert receipt.warning_counts == {"discontinuous": 1}


def test_an_inner_mention_numbers_its_words_for_itself(folder):
    inner = '<e id=":::spe:1"><w id="1">human</w></e>'
    content = f'<e id=":::prge:1">{inner} <w id="1">insulin</w></e>'
    assert described(folder.read(iexml(content))) == [("human", "SPE"), ("insulin", "PRGE")]


def test_mentions_nest_cut_words_and_sit_beside_other_markup(folder):
    content = '<c><e id="disease"><e id="gene">p<i>53</i></e><sup>-</sup>lym</e>phoma</c><br/>'
    assert described(folder.read(iexml(content))) == [("p53", "PRGE"), ("p53-lym", "DISO")]


def test_white_space_at_the_edges_is_no_part_of_a_span(folder):
    assert extents(folder.read(iexml(tagged((19, 26))))) == [STAT5]


def test_offsets_count_code_points(folder):
    content = 'é🧬 &lt;&amp;lt;&#13;<![CDATA[<&>]]> <e id="gene">β</e>'
    (span,) = folder.read(iexml(content))
    assert (span.start, span.text) == (len("é🧬 <&lt;\r<&> "), "β")


@pytest.mark.parametrize("uri", ["http://www.ebi.ac.uk/z", "urn:other?a=1&amp;b=2"])
def test_whatizit_tags_under_any_namespace(folder, uri):
    content = f'<SENT><z:uniprot xmlns:z="{uri}" ids="P1,P2">IL-2</z:uniprot> binds.</SENT>'
    assert described(folder.read(iexml(content))) == [("IL-2", "PRGE", "uniprot:P1", "uniprot:P2")]


@pytest.mark.parametrize(
    ("title", "abstract", "text"),
    [("T.", ["A  b.", "", "C."], "T. A  b. C."), ("", ["A."], "A."), ("T.", [], "T."), ("", [], "")],
)
def test_text_is_the_title_and_the_sections_joined_by_one_space(folder, title, abstract, text):
    (document,) = harmonizer.read_corpus(folder.file(citation(title, *abstract)))
    assert document.text == text


def test_only_the_citations_own_pmid_names_it(folder):
    content = f"<MedlineCitation><Cites><PMID>9</PMID></Cites><PMID>1</PMID><ArticleTitle>{S}</ArticleTitle>"
    assert harmonizer.read_corpus(folder.file(f"{content}</MedlineCitation>")).ids == ["1"]


def test_sentences_are_found_whatever_their_ids_and_wrapper(folder):
    content = citation("<s>T.</s>", '<document><s id="">A b.</s> <s id=""> C. </s></document>')
    (document,) = harmonizer.read_corpus(folder.file(content))
    assert [document.text[start:end] for start, end in document.sentences] == ["T.", "A b.", "C."]


CLEAN = iexml(tagged(IL2, STAT5) + " é")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("><", ">\r\n  <").replace(" gene ", "\r\n\tgene\r\n").encode(),
        CLEAN.encode("utf-16"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>\n' + CLEAN).encode("latin-1"),
        '<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD" "absent.dtd">\n' + CLEAN,
        '<!DOCTYPE x [<!ENTITY g "PRGE">]>' + CLEAN.replace("PRGE", "&g;"),
        CLEAN.replace("STAT5", "ST<!-- no -->A<?pi?>T&#53;"),
        CLEAN.replace("<PubmedArticleSet>", '<PubmedArticleSet xmlns="urn:x">'),
        CLEAN.replace("IL-2", "IL - 2").replace("mice.", "mice ."),
        CLEAN.replace("<PMID>1", "<PMID> 1\n"),
        "\n\n" + CLEAN,
    ],
)
def test_a_file_as_people_save_it_gives_the_same_spans(folder, content):
    assert extents(folder.read(content, corpus_of(f"{S} é"))) == [IL2, STAT5]


def test_a_file_may_spell_out_the_labels_of_sections(folder):
    labelled = citation("T.", S).replace("<AbstractText>", '<AbstractText Label="BACKGROUND">')
    corpus = harmonizer.read_corpus(folder.file(labelled))
    annotations = folder.read(citation("T.", f"BACKGROUND: {tagged(IL2)}"), corpus)
    assert extents(annotations) == [(3, 7)]


def test_documents_may_come_in_any_order(folder):
    corpus = corpus_of(*[S] * 40, shard_size=3)
    order = sorted(range(1, 41), key=lambda number: number % 3)
    content = article_set(*(citation(tagged(STAT5 if id % 2 else IL2), id=id) for id in order))
    assert extents(folder.read(content, corpus)) == [STAT5, IL2] * 20


def test_every_mention_is_kept_or_accounted_for(folder):
    odd = '<e id=":::ANAT">IL-2</e> <e id=":::prge:9"><w id="1">gene</w></e> activates STAT5 in mice.'
    annotations, receipt = folder.validate(
        iexml(*[tagged(IL2)] * 11, odd), groups=harmonizer.SemanticGroups()
    )
    assert (receipt.mentions, receipt.kept, len(annotations)) == (13, 11, 11)
    assert receipt.left_out == {"unknown-label": 1, "missing-word": 1}
    assert receipt.left_out_labels == {"ANAT": 1}
    assert {(warning.line, warning.document) for warning in receipt.warnings} == {(13, "12")}


def test_the_receipt_counts_repeats_stop_words_and_strays(folder):
    title = '<e id="gene">the <e id="gene">p53</e></e> <e id="gene">of</e><e id="gene"> </e>'
    content = citation(title).replace("</Article>", '<Keyword><e id="gene">x</e></Keyword></Article>')
    _, receipt = folder.validate(content, stop_words=harmonizer.STOP_WORDS)
    assert (receipt.mentions, receipt.kept, receipt.repeats, receipt.shortened) == (5, 1, 1, 1)
    assert receipt.left_out == {"stop-words": 1, "empty-mention": 1, "outside-text": 1}


def test_labels_can_be_mapped_and_a_default_group_given(folder):
    content = iexml('<e id=":::Organ">liver</e> <e id="X:1">p53</e> <e id=":::Mutation">V600E</e>')
    groups = harmonizer.SemanticGroups(labels={"organ": "ANAT"}, default="gene")
    annotations, receipt = folder.validate(content, groups=groups)
    assert described(annotations) == [("liver", "ANAT"), ("p53", "PRGE", "X:1")]
    assert receipt.left_out_labels == {"Mutation": 1}


def test_groups_outside_the_round_are_counted(folder):
    _, receipt = folder.validate(iexml(tagged(IL2, STAT5)), groups=harmonizer.SemanticGroups(["DISO"]))
    assert (receipt.left_out, receipt.left_out_labels) == ({"other-group": 2}, {"PRGE": 2})


@pytest.mark.parametrize("id", [":CUI-less::DISO", "MESH:None::DISO", ":-1::DISO"])
def test_a_word_for_no_concept_is_no_concept(folder, id):
    assert described(folder.read(iexml(f'<e id="{id}">asthma</e>'))) == [("asthma", "DISO")]
