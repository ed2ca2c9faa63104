from harmonizer.formats.base.format import *  # noqa: F403
