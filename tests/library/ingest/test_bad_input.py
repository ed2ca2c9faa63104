import gzip
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harmonizer
from harmonizer.core import problems
from harmonizer.disk import streams
from tests.builders import IL2, STAT5, S, citation, codes_of, corpus_of, iexml, layer, problems_of, tagged

GOOD = iexml(tagged(IL2, STAT5))


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("../x.xml", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        ("", "no-documents", None),
        ("<html><body>Sign in</body></html>", "no-documents", None),
        ("just some words", "unknown-format", 1),
        (zipped(GOOD), "bad-archive", None),
        ("<collection><document><id>1</id>\n<passage/></document></collection>", "bad-offsets", 2),
        (GOOD[:-30], "bad-xml", 2),
        (GOOD.replace("mice", "mice & men"), "bad-xml", 2),
        (GOOD.replace("mice", "&nbsp;mice"), "bad-xml", 2),
        ('<!DOCTYPE x SYSTEM "absent.dtd">' + GOOD.replace("PRGE", "PR&x;GE"), "bad-xml", 2),
        (GOOD.replace("mice", "micé").encode("latin-1"), "bad-encoding", 2),
        (gzip.compress(GOOD.encode(), mtime=0)[:-4], "damaged-gzip", None),
        (gzip.compress(GOOD.encode(), mtime=0)[:-8] + bytes(8), "damaged-gzip", None),
        (gzip.compress(GOOD.encode(), mtime=0)[:10] + b"\xff" * 40, "damaged-gzip", None),
        (gzip.compress(GOOD.encode(), mtime=0)[:5], "damaged-gzip", None),
        (gzip.compress(GOOD.encode(), mtime=0) + b"trailing text", "damaged-gzip", None),
        (GOOD.replace("<PMID>1</PMID>", ""), "missing-id", 2),
        (GOOD.replace("<PMID>1", "<PMID>7"), "unknown-document", 2),
        (iexml('<e id="gene">' * 300 + S + "</e>" * 300), "bad-xml", 2),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_is_refused_with_a_code_and_a_line(folder, content, code, line):
    (problem,) = problems_of(folder.read, content, corpus_of(S))
    assert (problem.code, problem.line) == (code, line)
    assert problem.advice in str(problem)


def test_a_missing_file_is_named_as_such(tmp_path):
    assert codes_of(harmonizer.read_corpus, tmp_path / "absent") == ["unreadable-file"]


@pytest.mark.parametrize("blank_lines", [0, 70_000])
def test_changed_text_is_shown_with_its_document_line_and_position(folder, blank_lines):
    changed = iexml(S, tagged(IL2).replace(" STAT5", "\nSTAT-5")).replace("\n", "\n" * (blank_lines + 1), 1)
    (problem,) = problems_of(folder.read, changed, corpus_of(S, S))
    assert (problem.code, problem.document, problem.line) == ("text-differs", "2", blank_lines + 4)
    assert all(part in problem.message for part in ("character 24", "STAT5 in", "STAT-5 in"))


def test_problems_are_capped_and_the_rest_counted(folder):
    with pytest.raises(harmonizer.InputError) as caught:
        folder.read(iexml(*["other text"] * 50), corpus_of(*[S] * 50))
    assert len(caught.value.problems) == problems.LISTED_ERRORS_PER_CODE
    assert caught.value.unlisted == 50 - problems.LISTED_ERRORS_PER_CODE


def test_a_file_for_another_corpus_is_not_read_to_its_end(folder):
    path, read = folder.file(iexml(*[S] * 50_000)), []
    problems_of(harmonizer.validate, path, corpus_of(S), progress=lambda done, size: read.append(done / size))
    assert max(read) < 0.5


def test_nested_entities_are_refused(folder):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    content = f'<!DOCTYPE x [<!ENTITY e0 "boom">{entities}]>{iexml("&e11;")}'
    assert codes_of(folder.read, content, corpus_of(S)) == ["bad-xml"]


def test_an_outside_entity_is_never_loaded(folder):
    outside = folder.file(S)
    content = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{outside.as_uri()}">]>{iexml("&e;")}'
    assert codes_of(folder.read, content, corpus_of(S)) == ["bad-xml"]


@pytest.mark.parametrize(
    ("start", "filler"), [("<PubmedArticleSet>", "<x>padding</x>"), ("1|t|", "padding ")]
)
def test_an_endless_document_is_refused(folder, start, filler):
    content = start + filler * (streams.MAX_DOCUMENT_BYTES // len(filler) + 1)
    assert codes_of(folder.read, content, corpus_of(S)) == ["too-large"]


def test_a_gzip_that_expands_too_far_is_refused(folder):
    content = gzip.compress(f"1|t|{S}\n".encode()) + gzip.compress(b" " * 2**20 + b"\n") * 100
    assert codes_of(folder.read, content, corpus_of(S)) == ["too-large"]


def test_a_pile_of_overlapping_spans_is_refused():
    assert len(layer(corpus_of("x" * 99), *[(0, end) for end in range(1, 65)])) == 64
    pile = [(0, end) for end in range(1, 66)]
    assert codes_of(layer, corpus_of("x" * 99), *pile) == ["too-many-overlaps"]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (iexml(S, "Other.").replace("<PMID>2", "<PMID>1"), "repeated-document"),
        (citation(S, id="a b"), "bad-id"),
        ("1|t|a\x01b\n", "bad-character"),
        ("1\t0\t4\tIL-2\tgene\n", "missing-text"),
    ],
)
def test_a_corpus_that_could_not_be_published_is_refused(folder, content, code):
    assert codes_of(harmonizer.read_corpus, folder.file(content)) == [code]


SAMPLES = [
    iexml('<s><e id="X:1:T028:1|(U:2::DISO):1,2"><w id="1">IL-2</w> <w id="2">gene</w></e></s>' + S[9:]),
    f'<Corpus><document id="1"><unit><text>{S}</text><e offset="0" len="4">IL-2</e></unit></document>'
    "</Corpus>",
    f"1|t|{S}\n1|a|\n1\t0\t4\tIL-2\tGene\tX:1;2\n",
    'document,start,end,group,text,concepts\n1,0,4,PRGE,"IL-2",X:1:T028\n',
]


@settings(max_examples=600)
@given(st.sampled_from(SAMPLES), st.data())
def test_damage_gives_a_coded_problem_and_never_a_crash(folder, sample, data):
    start = data.draw(st.integers(0, len(sample)))
    inserted = data.draw(st.text('<>/&":|,()\t\n 019-é%\0²', max_size=3))
    try:
        annotations, receipt = folder.validate(
            sample[:start] + inserted + sample[start + data.draw(st.integers(0, 6)) :], corpus_of(S)
        )
    except harmonizer.InputError as error:
        assert error.problems
        assert all(problem.advice for problem in error.problems)
    else:
        assert receipt.kept == len(list(annotations))


@pytest.mark.parametrize(
    ("id", "rule"),
    [("#x", "starts with #"), ("a b", "white space"), ("a|b", "has a |"), ("x" * 201, "200 characters")],
)
def test_a_bad_id_is_told_the_rule_that_it_breaks(folder, id, rule):
    (problem,) = problems_of(harmonizer.read_corpus, folder.file(citation(S, id=id)))
    assert (problem.code, rule in problem.message) == ("bad-id", True)


def test_a_text_of_over_ten_megabytes_is_read(folder):
    text = "padding " * 1_400_000 + "IL-2"
    corpus = harmonizer.read_corpus(folder.file(citation(f"<s>{text}</s>")))
    assert [document.text for document in corpus] == [text]


@pytest.mark.parametrize(
    "use", ["&big;" * 2000, f'<e id="{"&big;" * 2000}">x</e>'], ids=["text", "attribute"]
)
def test_one_entity_used_very_often_is_refused_for_what_it_is(folder, use):
    content = f'<!DOCTYPE x [<!ENTITY big "{"x" * 100_000}">]>{iexml(use)}'
    (problem,) = problems_of(folder.read, content, corpus_of(S))
    assert (problem.code, "safety limit" in problem.message) == ("bad-xml", True)


@pytest.mark.parametrize("depth", [1500, 5000])
def test_deeply_nested_xml_is_refused(folder, depth):
    nested = "<sentence><offset>0</offset>" * depth + "</sentence>" * depth
    content = f"<collection><document><id>1</id><passage>{nested}</passage></document></collection>"
    (problem,) = problems_of(folder.read, content, corpus_of(S))
    assert (problem.code, "XML_PARSE" in problem.message) == ("bad-xml", False)
