"""Writing several files as a zip, a tar or a folder. No date goes in, so equal files give equal bytes."""

import io
import tarfile
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

Files = Iterable[tuple[str, str | bytes]]


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def save_zip(files: Files, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def save_tar(files: Files, file: IO[bytes]) -> None:
    """Unlike a zip, a tar ends in no list of its files, so memory does not grow with their number."""
    archive: Any
    with tarfile.open(fileobj=file, mode="w|") as archive:
        for name, content in files:
            entry, data = tarfile.TarInfo(name), _as_bytes(content)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
            archive.members.clear()


def save_folder(files: Files, folder: Path) -> None:
    folder.mkdir()
    for name, content in files:
        # Exclusive, or ids that differ only in case would overwrite each other on some file systems.
        with (folder / name).open("xb") as file:
            file.write(_as_bytes(content))
