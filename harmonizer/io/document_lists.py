from harmonizer.ingest.lists.documents import *  # noqa: F403
