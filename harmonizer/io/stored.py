from harmonizer.store.parquet import *  # noqa: F403
