"""What to do about a problem with an upload.

The library's advice is for someone at the command line, who has options that an uploader lacks.
It is replaced when a problem is shown, so that problems stored by earlier versions are covered too.
"""

from collections.abc import Mapping
from typing import Any

_FOR_UPLOADS = {
    "unreadable-file": "Upload the file again. If that fails too, tell whoever runs the server.",
    "unknown-format": "Send one of the formats that the upload form lists, or choose its format there.",
    "unknown-label": "Label the mention with one of the round's groups. "
    "Only the organisers can add other labels, in the round's settings.",
    "no-group": "State each mention's group in the file. "
    "Only the organisers can set a default group, in the round's settings.",
    "other-group": "Nothing, unless you meant to enter this group: then tick it on the upload form, "
    "if the round has it.",
    "offset-unit": "Count offsets in Unicode code points, from 0 and with the end excluded.",
}


def for_upload(problem: Mapping[str, Any]) -> str:
    return str(_FOR_UPLOADS.get(problem["code"], problem["advice"]))
