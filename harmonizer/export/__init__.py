"""From annotations to a file. Private."""
