"""Moved."""

from harmonizer.core.excerpts import in_document as in_document
from harmonizer.core.excerpts import mask_of as mask_of
from harmonizer.core.excerpts import within as within
from harmonizer.pipeline.examples import *  # noqa: F403
from harmonizer.pipeline.examples import in_context

_in_context = in_context
