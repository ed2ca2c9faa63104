from harmonizer.ingest.lists.concepts import *  # noqa: F403
