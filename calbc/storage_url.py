"""Django's storage settings from one URL."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from calbc.environment import require_extra

_S3_OPTIONS = {"endpoint": "endpoint_url", "region": "region_name"}


def _is_mounted(folder: Path) -> bool:
    """Whether it lies on another disk than the root does."""
    return any(path.is_mount() for path in (folder, *folder.parents) if path != path.parent)


def storage_settings(url: str, *, in_container: bool = False) -> dict[str, Any]:
    """Empty for the data folder, a folder's path or `file://` URL, or `s3://BUCKET/PREFIX?endpoint=URL`."""
    address = urlsplit(url)
    query = dict(parse_qsl(address.query))
    names_bucket = address.scheme == "s3" and address.netloc and "@" not in address.netloc
    if names_bucket and query.keys() <= _S3_OPTIONS.keys():
        require_extra("s3", "storages", "boto3", "smart_open", setting="CALBC_STORAGE_URL")
        options = {"bucket_name": address.netloc, "location": unquote(address.path).strip("/")}
        options |= {_S3_OPTIONS[name]: value for name, value in query.items()}
        return {"BACKEND": "assessment.storage.s3.StreamingS3Storage", "OPTIONS": options}
    folder = unquote(address.path) if address.scheme == "file" and not address.netloc else url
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
