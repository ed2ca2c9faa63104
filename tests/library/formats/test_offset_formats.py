"""Stand-off IeXML, PubTator and span tables."""

import pytest

from tests.builders import IL2, STAT5, S, codes_of, corpus_of, described, extents, problems_of

HEADER = "document\tstart\tend\tgroup\ttext\tconcepts\n"


def standoff(*units):
    content = "".join(f"<unit><text>{text}</text>{mentions}</unit>" for text, mentions in units)
    return f'<Corpus><document id="1">{content}</document></Corpus>'


def test_standoff_offsets_count_from_their_unit(folder):
    mention = '<e id="1.u2.e1" offset="20" len="5" src="UMLS" cui="C1" type="T116" grp="CHEM">STAT5</e>'
    (span,) = annotations = folder.read(standoff(("Title.", ""), (S, mention)))
    assert (span.start, described(annotations)) == (27, [("STAT5", "PRGE", "UMLS:C1:T116")])


@pytest.mark.parametrize(
    ("row", "kept", "code"),
    [
        ("21\t26\tgene\tSTAT5", [STAT5], "offsets-moved"),
        ("20\t25\tgene\tstat 5a", [STAT5], "mention-differs"),
        ("11\t16\tgene\tSTAT5", [], "bad-offsets"),
        ("30\t99\tgene", [], "bad-offsets"),
        ("9\t5\tgene", [], "bad-offsets"),
    ],
)
def test_a_mention_that_is_not_at_its_offsets(folder, row, kept, code):
    annotations, receipt = folder.validate(f"{HEADER}1\t{row}\n", corpus_of(S))
    assert (extents(annotations), receipt.warning_counts, receipt.mentions) == (kept, {code: 1}, 1)


@pytest.mark.parametrize(("unit", "start"), [("bytes", 7), ("utf-16", 4)])
def test_offsets_in_another_unit_are_read_whether_or_not_it_is_named(folder, unit, start):
    corpus, content = corpus_of("é🧬 p53"), f"{HEADER}1\t{start}\t{start + 3}\tgene\tp53\n"
    assert extents(folder.read(content, corpus)) == [(3, 6)]
    assert extents(folder.read(content, corpus, offsets=unit)) == [(3, 6)]


@pytest.mark.parametrize(
    "content",
    [
        "document\tstart\tend\tgroup\n1\t0\t4\tPRGE\n1\t20\t25\tPRGE",
        "\ufeffDocument,Start,End,Group\r\n1,0,4,gene\r\n\r\n,,,\r\n1,20.0,25.0,Gene\r\n",
        'My run\n\n"group";"document";"start";"end";"note"\n"PRGE";"1";"0";"4";"a;b"\nPRGE; 1; 20; 25;\n',
        "document\tstart\tend\tgroup\r\n1\t0\t4\tPRGE\r\n1\t20\t25\tPRGE\r\n".encode("utf-16"),
        f"1|t|{S}\n1|a|\n1\t0\t4\tIL-2\tGene\t-1\t\n1\t20\t25\tSTAT5\tGene\n1\tCID\tD1\tD2\n",
        "document,start,end,group\n# made on May 1, 2026\n1,0,4,gene\n1,20,25,gene\n",
        'document,start,end,note,group\n1,0,4,"two\nlines",gene\n1,20,25,,gene\n',
        'document\tstart\tend\tnote\tgroup\n1\t0\t4\t"a\t""b"""\tgene\n1\t20\t25\t"stray\tgene\n',
        "# my run\n1\t0\t4\tIL-2\tgene\n1\t20\t25\tSTAT5\tgene\n",
        "1|t|IL-2 gene\r\n1|a|activates STAT5 in mice.\r\n1\t0\t4\tIL-2\tgene\r\n1\t20\t25\tSTAT5\tgene\r\n",
    ],
)
def test_tables_and_pubtator_as_people_save_them(folder, content):
    annotations, receipt = folder.validate(content, corpus_of(S))
    assert (extents(annotations), receipt.warnings) == ([IL2, STAT5], ())


def test_spellings_of_one_gene_are_one_concept(folder):
    content = f"{HEADER}1\t0\t4\tgene\t\tNCBI Gene:3577;NCBIGene:3577|3577,ncbigene:3577\n"
    assert described(folder.read(content, corpus_of(S))) == [("IL-2", "PRGE", "NCBIGene:3577")]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (f"{HEADER}1\tone\t4\tgene\n", "bad-offsets"),
        (f"{HEADER}\t0\t4\tgene\n", "missing-id"),
        (f"{HEADER}#N/A\t0\t4\tgene\n", "unknown-document"),
        (f"1|t|{S}\n#N/A\t0\t4\tIL-2\tGene\n", "unknown-document"),
        (f"{HEADER}1\t0\t4\n", "bad-line"),
        ('document,start,end,group\n1,0,4,"gene\n', "bad-line"),
        ("document,start,start,end,group\n", "bad-line"),
        (f"1|t|{S}\n1 0 4 IL-2 Gene\n", "bad-line"),
        (f"1|t|{S}\nWe note\tthat it wraps.\n", "bad-line"),
        (f"{HEADER}1\t0\t4\tgène\n".encode("latin-1"), "bad-encoding"),
        (standoff((S, '<e offset="x" len="4" grp="PRGE"/>')), "bad-offsets"),
    ],
)
def test_a_broken_line_is_refused(folder, content, code):
    assert codes_of(folder.read, content, corpus_of(S)) == [code]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("Zu\u0308rich \u00b5", "Unicode normal form"), ("Z\u00fcrich \u03bc", "U+00B5 against U+03BC")],
)
def test_a_difference_that_cannot_be_seen_is_named(folder, text, cause):
    (problem,) = problems_of(folder.read, f"1|t|{text}\n", corpus_of("Z\u00fcrich \u00b5"))
    assert (problem.code, cause in problem.message) == ("text-differs", True)
