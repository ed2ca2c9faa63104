from harmonizer.export.writing import *  # noqa: F403
