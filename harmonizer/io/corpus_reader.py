from harmonizer.ingest.corpus_reader import *  # noqa: F403
