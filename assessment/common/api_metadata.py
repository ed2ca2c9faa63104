"""The reply to OPTIONS."""

from typing import Any

from rest_framework.metadata import SimpleMetadata
from rest_framework.request import Request


class Metadata(SimpleMetadata):
    def determine_actions(self, request: Request, view: Any) -> dict[str, Any]:
        """A view whose actions each take other fields has no serializer to describe. The schema has them."""
        return super().determine_actions(request, view) if view.serializer_class else {}
