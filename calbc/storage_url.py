"""Django's storage settings from one URL."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

_S3_OPTIONS = {"endpoint": "endpoint_url", "region": "region_name"}


def _is_mounted(folder: Path) -> bool:
    """Whether it lies on another disk than the root does."""
    return any(path.is_mount() for path in (folder, *folder.parents) if path != path.parent)


def storage_settings(url: str, *, in_container: bool = False) -> dict[str, Any]:
    """Empty for the data folder, a folder's path or `file://` URL, or `s3://BUCKET/PREFIX?endpoint=URL`."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    if (
        parts.scheme == "s3"
        and parts.netloc
        and "@" not in parts.netloc
        and query.keys() <= _S3_OPTIONS.keys()
    ):
        options = {"bucket_name": parts.netloc, "location": unquote(parts.path).strip("/")}
        options |= {_S3_OPTIONS[name]: value for name, value in query.items()}
        return {"BACKEND": "assessment.storage.s3.StreamingS3Storage", "OPTIONS": options}
    folder = unquote(parts.path) if parts.scheme == "file" and not parts.netloc else url
    if folder and not Path(folder).is_absolute():
        raise ImproperlyConfigured(
            "CALBC_STORAGE_URL is a folder's absolute path, or s3://BUCKET/PREFIX?endpoint=URL&region=NAME. "
            "S3's keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    if folder and in_container and not _is_mounted(Path(folder)):
        raise ImproperlyConfigured(
            f"CALBC_STORAGE_URL names {folder}, which is not mounted and would vanish with the container. "
            "With Compose, name the folder in CALBC_STORAGE_DIR instead."
        )
    return {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": folder or None}}
