"""The same annotations give the same spans in every format, however the file was saved or packed."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import harmonizer
from harmonizer.plugins import FORMATS
from tests.builders import S, codes_of, corpus_of, places, problems_of
from tests.library.format_samples import BRAT, CORPUS, EXPECTED, FILES, JSON, LINES, XML, tarred, zipped

SAVED = {
    "as it is": str,
    "with a BOM": lambda text: text.encode("utf-8-sig"),
    "as UTF-16": lambda text: text.encode("utf-16"),
    "with CRLF": lambda text: text.replace("\n", "\r\n"),
    "with CR": lambda text: text.replace("\n", "\r"),
    "without its last line end": str.rstrip,
    "between blank lines": lambda text: f"\n \n{text}\n\n",
    "with labels in capitals": lambda text: text.replace("Gene", "GENE").replace("PRGE", "prge"),
    "gzipped": lambda text: gzip.compress(text.encode()),
    "in a Mac's zip": lambda text: zipped({"a/run": text, "a/.DS_Store": "\0", "__MACOSX/a/._run": "\0"}),
    "in a tar.gz": lambda text: gzip.compress(tarred({"./README": "Our run.", "./run.txt": text})),
}
SAVED_XML = {
    "in Latin-1": lambda text: f'<?xml version="1.0" encoding="ISO-8859-1"?>\n{text}'.encode("latin-1"),
    "with references": lambda text: text.replace("STAT5", "STAT&#x35;").encode("ascii", "xmlcharrefreplace"),
    "with CDATA": lambda text: text.replace("&amp; p53", "<![CDATA[& p53]]>"),
    "with comments": lambda text: "<!-- ours -->" + text.replace("binds", "bi<!-- <e> -->nds<?page 2?>"),
    "with E in capitals": lambda text: text.replace("<e ", "<E ").replace("</e>", "</E>"),
    "with a DOCTYPE": lambda text: f'<!DOCTYPE x SYSTEM "absent.dtd">\n{text}',
    "pretty-printed": lambda text: etree.tostring(etree.fromstring(text), pretty_print=True),
    "with indented text": lambda text: text.replace("<text>", "<text>\n   ").replace("</text>", "\n</text>"),
}


def assert_clean(folder, content, **options):
    annotations, receipt = folder.validate(content, CORPUS, **options)
    assert (places(annotations), receipt.warnings) == (EXPECTED, ())


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("format", FILES)
def test_any_file(folder, format, how):
    assert_clean(folder, SAVED[how](FILES[format]))


@pytest.mark.parametrize("how", SAVED_XML)
@pytest.mark.parametrize("format", XML)
def test_xml(folder, format, how):
    assert_clean(folder, SAVED_XML[how](XML[format]))


@pytest.mark.parametrize("format", JSON)
def test_json_indented_escaped_sorted_and_in_an_array(folder, format):
    assert_clean(folder, json.dumps([json.loads(JSON[format])], indent=2, sort_keys=True))


@pytest.mark.parametrize("format", LINES)
def test_lines_with_a_comment_and_trailing_blanks(folder, format):
    assert_clean(
        folder, "# made by our tagger\n" + LINES[format].replace("\n", " \n").replace(". \n7|", ".\n7|")
    )


@pytest.mark.parametrize("how", list(SAVED)[:6])
def test_brat(folder, how):
    assert_clean(folder, zipped({name: SAVED[how](content) for name, content in BRAT.items()}))


@pytest.mark.parametrize("format", [name for name, content in FILES.items() if not content.isascii()])
def test_an_undeclared_encoding_is_named_with_its_line(folder, format):
    (problem,) = problems_of(folder.read, FILES[format].encode("cp1252"), CORPUS)
    assert (problem.code, problem.line) == ("bad-encoding", FILES[format].split("é")[0].count("\n") + 1)


@pytest.mark.parametrize("format", FILES)
def test_the_format_can_be_named(folder, format):
    assert_clean(folder, FILES[format], format=format)


@pytest.mark.parametrize("named", FORMATS)
def test_a_file_named_as_another_format_is_refused_or_read_rightly(folder, named):
    for format, content in FILES.items():
        try:
            annotations, receipt = folder.validate(content, CORPUS, format=named)
        except harmonizer.InputError:
            continue
        assert places(annotations) == EXPECTED or receipt.warnings, format


def test_a_table_without_a_header_is_read_once_it_is_named(folder):
    content = "7,5,14,gene\n7,25,30,gene\n"
    assert codes_of(folder.read, content, CORPUS) == ["unknown-format"]
    assert_clean(folder, content, format="csv")


def test_an_unknown_format_name_is_refused(folder):
    assert codes_of(folder.read, FILES["tsv"], CORPUS, format="excel") == ["bad-setting"]


@pytest.mark.parametrize("id", ["7.0", "7,00", "1.0021E+04", "10,021", "10\u00a0021"])
def test_an_id_that_a_spreadsheet_rewrote_is_named_as_such(folder, id):
    (problem,) = problems_of(folder.read, FILES["tsv"].replace("7", id, 1), CORPUS)
    assert (problem.code, problem.line, "spreadsheet" in problem.message) == ("unknown-document", 2, True)


@pytest.mark.parametrize("format", sorted(FILES.keys() - {"bc2gm", "tsv", "csv"}))
def test_a_file_with_text_is_a_corpus_too(folder, format):
    (document,) = harmonizer.read_corpus(folder.file(FILES[format]))
    sentences = [document.text[start:end].replace(" .", ".") for start, end in document.sentences]
    assert (document.id, sentences) == ("7", ["Café IL-2 gene.", "It binds STAT5 & p53."])


@pytest.mark.parametrize("rows", ["7,5,13,gene\n7,25,29,gene\n", "7,6,15,gene\n7,26,31,gene\n"])
def test_offsets_that_include_the_end_or_count_from_one_are_noticed_without_mentions(folder, rows):
    _, receipt = folder.validate(f"document,start,end,group\n{rows}", CORPUS)
    assert [(warning.code, warning.line) for warning in receipt.warnings] == [("inside-words", 2)]


@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from([(0, 4), (20, 25)])), max_size=40), st.data())
def test_rows_may_skip_documents_and_leave_the_corpus_order_anywhere(folder, rows, data):
    ordered = data.draw(st.integers(0, len(rows)))
    lines = (f"{id},{start},{end},gene\n" for id, (start, end) in sorted(rows[:ordered]) + rows[ordered:])
    content = "document,start,end,group\n" + "".join(lines)
    annotations, receipt = folder.validate(content, corpus_of(*[S] * 30, shard_size=3))
    assert places(annotations) == {(str(id), *extent, "PRGE") for id, extent in rows}
    assert receipt.mentions == len(rows)
