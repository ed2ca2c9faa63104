import pytest

import harmonizer
from harmonizer import SemanticGroups
from tests.builders import IL2, IL2_GENE, MICE, STAT5, S, corpus_of, described, extents, places, problems_of

TOKENS = ["IL-2", "gene", "activates", "STAT5", "in", "mice", "."]
BIO = "B-gene I-gene O B-gene O O O"


def conll(tags=BIO, line="{token}\t{tag}", tokens=TOKENS):
    rows = enumerate(zip(tokens, tags.split(), strict=True), start=1)
    return "".join(line.format(number=n, token=token, tag=tag) + "\n" for n, (token, tag) in rows) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        "# doc_id = 1\n" + conll("B-gene E-gene O S-gene O O O"),
        "# doc_id = 1\n" + conll("B-gene L-gene O U-gene O O O"),
        "# doc_id = 1\n" + conll("I-gene I-gene O I-gene O O O"),
        "# doc_id = 1\n" + conll("gene gene O gene O O O"),
        "# doc_id = 1\n" + conll("b_gene i_GENE o b_gene o o o"),
        "###MEDLINE:1\n\n" + conll(),
        "-DOCSTART- (1)\n\n" + conll(line="{token} NN {tag}"),
        "# newdoc id = 1\n# text = IL-2\n" + conll(line="{number}\t{token}\t_\t{tag}"),
        "# doc_id = 1\ntoken\ttag\n" + conll(),
    ],
)
def test_schemes_and_layouts(folder, content):
    annotations, receipt = folder.validate(content, corpus_of(S))
    assert (extents(annotations), receipt.warnings) == ([IL2_GENE, STAT5], ())


def test_an_i_after_o_starts_a_mention_with_a_warning(folder):
    annotations, receipt = folder.validate("# doc_id = 1\n" + conll("B-gene I-gene O I-gene O O O"))
    assert extents(annotations) == [IL2_GENE, STAT5]
    assert [(warning.code, warning.line) for warning in receipt.warnings] == [("stray-tag", 5)]


def columns(*tags):
    rows = zip(TOKENS, *map(str.split, tags), strict=True)
    return "".join("\t".join([str(number), *row]) + "\n" for number, row in enumerate(rows, start=1))


CHUNKS = "B-NP I-NP B-VP B-NP B-PP B-NP O"


@pytest.mark.parametrize(
    ("tags", "expected", "unread"),
    [
        ((BIO, "O O O O O O O"), [IL2_GENE, STAT5], {}),
        ((BIO, "B-gene O O O O O O"), [IL2, IL2_GENE, STAT5], {}),
        ((BIO, "_ _ _ _ _ B-species _"), [IL2_GENE, STAT5, MICE], {}),
        ((CHUNKS, BIO), [IL2_GENE, STAT5], {"tags in column 3": 6}),
        ((BIO, CHUNKS), [IL2_GENE, STAT5], {"tags in column 4": 6}),
        ((BIO, "B-gene O O B-gene O O O"), [IL2, STAT5], {"tags in column 3": 3}),
    ],
    ids=["empty level", "nested", "sparse", "chunks first", "chunks last", "gold and output"],
)
def test_several_columns_of_tags(folder, tags, expected, unread):
    annotations, receipt = folder.validate("# doc_id = 1\n" + columns(*tags))
    assert extents(annotations) == expected
    assert receipt.unread == unread
    assert receipt.warning_counts == {"other-tags": 1}


def test_a_column_of_concepts_links_the_mentions(folder):
    found = folder.read(columns(BIO, "O O O B-NCBIGene:6776 O O O"))
    assert described(found) == [("IL-2 gene", "PRGE"), ("STAT5", "PRGE", "NCBIGene:6776")]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-disease;B-gene I-disease O", [("IL-2", "PRGE"), ("IL-2 gene", "DISO")]),
        ("B-gene|B-gene I-gene|O O", [("IL-2", "PRGE"), ("IL-2 gene", "PRGE")]),
        ("B-disease I-disease+B-gene I-gene", [("IL-2 gene", "DISO"), ("gene activates", "PRGE")]),
        ("B-gene|B-gene E-gene|I-gene E-gene", [("IL-2 gene", "PRGE"), ("IL-2 gene activates", "PRGE")]),
        ("O;B-gene O;O O", [("IL-2", "PRGE")]),
    ],
)
def test_tags_joined_in_one_cell(folder, tags, expected):
    assert sorted(described(folder.read(conll(f"{tags} O O O O")))) == expected


@pytest.mark.parametrize(("tag", "concepts"), [("B", ()), ("B-MESH:D1", ("MESH:D1",))])
def test_a_tag_without_a_group_needs_the_default(folder, tag, concepts):
    content = conll(f"O O O {tag} O O O")
    assert folder.validate(content)[1].left_out == {"no-group": 1}
    found = folder.read(content, groups=SemanticGroups(default="DISO"))
    assert described(found) == [("STAT5", "DISO", *concepts)]


@pytest.mark.parametrize("mark", ["", "-DOCSTART-\tO\n\n"])
def test_documents_without_ids_are_found_by_their_text(folder, mark):
    other = conll("O B-gene", tokens=["No", "p53"])
    content = mark + other + mark + conll() + other
    annotations, receipt = folder.validate(content, corpus_of(f"{S} No p53", "No p53"))
    assert places(annotations) == {
        ("2", 3, 6, "PRGE"),
        *(("1", *extent, "PRGE") for extent in (IL2_GENE, STAT5, (38, 41))),
    }
    assert receipt.warning_counts == {"found-by-text": 2}


def test_a_changed_token_is_named_with_its_line(folder):
    content = "# doc_id = 1\n" + conll().replace("mice", "rats")
    (problem,) = problems_of(folder.read, content, corpus_of(S))
    assert (problem.code, problem.line) == ("text-differs", 7)


def test_a_line_without_its_tag_is_refused(folder):
    problems = problems_of(folder.read, conll().replace("in\tO", "in"), corpus_of(S))
    assert ("bad-line", 5) in [(problem.code, problem.line) for problem in problems]


def test_two_texts_with_one_id_are_both_kept(folder):
    content = "".join(f"###MEDLINE:1\n\n{part}" for part in (conll(), conll("B-gene", tokens=["p53"])))
    warnings = []
    corpus = harmonizer.read_corpus(folder.file(content), on_warning=warnings.append)
    assert (corpus.ids, [warning.code for warning in warnings]) == (["1", "1~2"], ["renamed-document"])
    assert ("1~2", 0, 3, "PRGE") in places(folder.read(content, corpus))
