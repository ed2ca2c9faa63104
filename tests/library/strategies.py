from hypothesis import strategies as st

_WORDS = [
    "IL-2",
    "gene",
    "the",
    "The",
    "a",
    "A",
    "of",
    "WAS",
    "p53",
    "β",
    "🧬x",
    "<b>",
    "&amp;",
    "x_y",
    '"',
    "=1",
]
_SPACES = [" ", " ", " ", "  ", "\n", "\u00a0", "\t", "\r", ""]

text = st.lists(st.tuples(st.sampled_from(_WORDS), st.sampled_from(_SPACES)), min_size=1, max_size=7).map(
    lambda pairs: "".join(word + space for word, space in pairs).strip()
)
texts = st.lists(text, min_size=1, max_size=3).map(
    lambda found: {str(number): text for number, text in enumerate(found, start=1)}
)


@st.composite
def _span(draw, texts):
    document = draw(st.sampled_from(sorted(texts)))
    visible = [place for place, character in enumerate(texts[document]) if not character.isspace()]
    first, last = sorted(draw(st.sampled_from(visible)) for _ in range(2))
    return document, first, last + 1, draw(st.sampled_from(["PRGE", "PRGE", "CHED"]))


def spans(texts):
    return st.sets(_span(texts), max_size=10)
