#!/usr/bin/env python
"""Django's management commands. An installed copy has the same as `calbc manage`."""

import sys

from calbc.management import run_django_command

if __name__ == "__main__":
    run_django_command(sys.argv)
