from harmonizer.ingest.round_folder import *  # noqa: F403
