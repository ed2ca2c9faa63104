"""Few elements are cut apart in Python and many in Arrow, with the same result."""

from dataclasses import fields
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from lxml.builder import E

from harmonizer.formats.iexml.markup import scan

TEXT = st.text('aé🧬 <>&"\n', max_size=4)
ELEMENT = st.recursive(
    st.sampled_from("se").map(etree.Element),
    lambda inner: st.builds(
        lambda name, id, children: E(name, {"id": id}, *children),
        st.sampled_from("se"),
        TEXT,
        st.lists(inner | TEXT, max_size=4),
    ),
    max_leaves=8,
)


@given(st.lists(ELEMENT, min_size=1, max_size=3))
def test_both_ways_of_scanning_agree(elements):
    fragments = [etree.tostring(element, encoding="utf-8", with_tail=False) for element in elements]
    in_python = scan(fragments)
    with patch("harmonizer.formats.iexml.markup._MANY_ELEMENTS", 0):
        in_arrow = scan(fragments)
    for field in fields(in_python):
        assert list(getattr(in_python, field.name)) == list(getattr(in_arrow, field.name)), field.name
