from harmonizer.ingest.annotated_documents import *  # noqa: F403
