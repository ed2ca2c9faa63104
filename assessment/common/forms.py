from typing import Any

from django import forms

from assessment.common.plugin_fields import PluginChoice, PluginFields
from assessment.storage.formats import UPLOAD_FORMATS
from harmonizer.formats.base.format import FORMATS


class FileForm(forms.Form):
    """A form with a file. Its `format` is cleaned into a name with any options, or stays empty."""

    format = PluginChoice(
        choices={"": "Tell it from the content"}
        | {name: plugin.label for name, plugin in UPLOAD_FORMATS.items()},
        required=False,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        order = [name for name in self.fields if name != "format"]
        self.order_fields([*order[: order.index("file") + 1], "format"])
        self._formats = PluginFields(self, "format", FORMATS, UPLOAD_FORMATS)

    def clean(self) -> None:
        if format := self._formats.clean(self.cleaned_data.get("format")):
            self.cleaned_data["format"] = str(format)
