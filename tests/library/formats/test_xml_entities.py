import pytest

import harmonizer
from tests.builders import codes_of, corpus_of, iexml

DOCTYPE = '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) v1.2//EN" "JATS-archivearticle1.dtd">'


def article(title, doctype=DOCTYPE):
    meta = f'<article-id pub-id-type="pmc">1</article-id><title-group><article-title>{title}</article-title>'
    return f"{doctype}<article><front><article-meta>{meta}</title-group></article-meta></front></article>"


def text_of(path):
    (document,) = harmonizer.read_corpus(path)
    return document.text


@pytest.mark.parametrize(
    ("entities", "text"),
    [
        ("TNF-&alpha;&nbsp;&ndash;&eacute;", "TNF-\u03b1\xa0\u2013é"),
        ("&LT;b&GT;&AMP;&nvlt;&amp;alpha;", "<b>&<\u20d2&alpha;"),
        ("&agr;&sfgr;&ohgr;&EEgr;&Sgr;&OHacgr;&idiagr;", "\u03b1ςω\u0397ΣΏΐ"),
        ("&b.alpha;&b.Delta;&b.epsiv;", "\U0001d6c2\U0001d6ab\U0001d6dc"),
    ],
)
def test_jats_has_the_standard_entities(folder, entities, text):
    assert text_of(folder.file(article(entities))) == text


@pytest.mark.parametrize("format", ["iexml", "standoff", "bioc"])
def test_a_dtd_gives_them_to_other_formats_too(folder, format):
    corpus = corpus_of("IFN-β binds β2.")
    spans = harmonizer.annotate(corpus, [harmonizer.Span("1", 12, 14, "PRGE")])
    harmonizer.write(spans, path := folder.path / "written", format=format)
    content = path.read_text().replace("β", "&beta;")
    if "DOCTYPE" not in content:
        content = content.replace("?>", '?><!DOCTYPE x SYSTEM "x.dtd">', 1)
    assert list(harmonizer.read(folder.file(content), corpus)) == list(spans)


def test_the_named_dtd_is_not_loaded(folder):
    dtd = folder.file('<!ENTITY alpha "loaded"><!ENTITY secret "loaded">', "local.dtd")
    doctype = f'<!DOCTYPE article SYSTEM "{dtd.as_uri()}">'
    assert text_of(folder.file(article("&alpha;", doctype))) == "\u03b1"
    assert codes_of(text_of, folder.file(article("&secret;", doctype))) == ["bad-xml"]


def test_a_file_may_define_an_entity_in_its_own_way(folder):
    doctype = DOCTYPE.replace(">", ' [<!ENTITY alpha "a">]>')
    assert text_of(folder.file(article("&alpha;&beta;", doctype))) == "aβ"


def test_a_bomb_of_standard_entities_is_refused(folder):
    entities = "".join(f'<!ENTITY e{number + 1} "{f"&e{number};" * 10}">' for number in range(12))
    doctype = DOCTYPE.replace(">", f' [<!ENTITY e0 "&alpha;">{entities}]>')
    assert codes_of(text_of, folder.file(article("&e12;", doctype))) == ["bad-xml"]


def test_a_text_full_of_entities_is_no_bomb(folder):
    assert len(text_of(folder.file(article("&mu;g&pi; " * 100_000)))) == 399_999


def test_an_undefined_entity_is_named_without_advice_to_escape_it(folder):
    with pytest.raises(harmonizer.InputError) as raised:
        text_of(folder.file(iexml("TNF-&alpha;")))
    assert "&alpha;" in raised.value.problems[0].message
    assert "&amp;" not in raised.value.problems[0].message
