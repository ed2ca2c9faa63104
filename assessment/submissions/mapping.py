"""What an uploader can be asked about a file that was not understood: its columns and its labels."""

from assessment.models import Gold, Submission, Upload
from assessment.models.read_as import NO_LABEL

# What a table is rejected for if its columns are unknown, or were taken for others.
_COLUMN_PROBLEMS = {
    *("unknown-format", "bad-setting", "bad-line", "bad-offsets", "missing-id", "unknown-document"),
    *("no-documents", "nothing-kept", "empty-gold"),
    *("misplaced-mentions", "wrong-columns", "too-many-overlaps", "too-many-spans", "no-concepts"),
}


def columns_are_in_doubt(upload: Upload) -> bool:
    is_rejected = upload.state == Upload.State.REJECTED
    return is_rejected and any(problem["code"] in _COLUMN_PROBLEMS for problem in upload.problems)


def unknown_labels(upload: Submission | Gold) -> dict[str, int]:
    """With their numbers of mentions. A label that means a group is not among them, even an unscored one."""
    groups, labels = upload.round.semantic_groups, dict[str, int]()
    for listed, count in upload.receipt.get("left_out_labels", {}).items():
        if listed == "(no label)":
            labels[NO_LABEL] = count
        elif listed != "(other labels)" and not groups.resolve(label=listed):
            # A mention's semantic types are listed together.
            for label in listed.split(","):
                labels[label] = labels.get(label, 0) + count
    return dict(sorted(labels.items(), key=lambda item: (-item[1], item[0])))
