"""From a file to a corpus, or to annotations on one: detect, align, label. Private."""
