"""`calbc organise`."""

import typer

from calbc.cli import organising, organising_reviews

organising.app.add_typer(organising_reviews.app)
organise = typer.main.get_group(organising.app)
