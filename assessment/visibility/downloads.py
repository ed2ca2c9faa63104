"""Which files of a release a user may have."""

from collections.abc import Iterable
from typing import Any

from assessment.models import Edition, Release, Round
from assessment.storage.formats import written_files
from assessment.visibility.access import AnyUser, is_organiser, may_read_text
from assessment.visibility.manifests import public_manifest, shows_true_names


class Downloads:
    """What a user may have of a release that they see. It is empty while a worker writes the files.

    It `is_withheld` if its files have names that the round has since replaced with codes.
    """

    def __init__(
        self,
        release: Release,
        documents: int,
        edition: Edition | None,
        *,
        has_text: bool,
        public: int,
        is_withheld: bool,
    ) -> None:
        self.is_withheld = is_withheld
        self.release, self.documents, self.edition, self.has_text = release, documents, edition, has_text
        self.is_whole = documents >= release.round.corpus.documents
        self.hidden_documents = max(documents - public, 0)
        self.files: list[dict[str, Any]] = [
            {
                **file,
                "format": key,
                "label": format.label,
                "media_type": format.media_type,
                "name": self._stem + format.suffix,
            }
            for key, format, file in written_files(edition.files if edition else {})
            if not is_withheld and (has_text or not format.has_text)
        ]

    @property
    def _stem(self) -> str:
        if self.hidden_documents:
            return f"{self.release.file_stem}-with-hidden-part"
        return self.release.file_stem if self.is_whole else f"{self.release.file_stem}-public"

    def file(self, format: str | None = None) -> dict[str, Any] | None:
        return next((file for file in self.files if format in (None, file["format"])), None)

    def adapt_manifest(self, manifest: dict[str, Any]) -> dict[str, Any]:
        """The manifest with the digest of the user's file, and that of the whole where it is another."""
        if (file := self.file()) is None or file["sha256"] == manifest["sha256"]:
            return manifest
        whole = {key: manifest[key] for key in ("sha256", "size")}
        of_file = {key: file[key] for key in ("sha256", "size", "format")}
        return manifest | of_file | {"documents": self.documents, "whole": whole}


def manifest_for(user: AnyUser, downloads: Downloads) -> dict[str, Any]:
    release = downloads.release
    return downloads.adapt_manifest(
        dict(release.manifest) if is_organiser(user) else public_manifest(release)
    )


def _public_size(round: Round, parts: dict[str, int]) -> int:
    size = parts.get(round.corpus.digest, round.corpus.documents)
    # A draft hides nothing from anyone yet, but its files are marked for what it will hide.
    return min(size, round.public_documents or size) if round.state == Round.State.DRAFT else size


def downloads_of_each(
    user: AnyUser, shown: Iterable[Release], *, public_part: bool = False
) -> list[Downloads]:
    """Organisers get the whole, unless they ask for the `public_part`."""
    shown, parts = list(shown), Round.objects.public_parts()
    editions = Edition.objects.filter(release__in=shown).defer("disputed", "voters")
    by_size = {(edition.release_id, edition.documents): edition for edition in editions}
    has_text = {round: may_read_text(user, round) for round in {release.round for release in shown}}
    found = []
    for release in shown:
        public = _public_size(round := release.round, parts)
        size = round.corpus.documents if is_organiser(user) and not public_part else public
        edition = by_size.get((release.pk, size))
        is_withheld = not is_organiser(user) and shows_true_names(release)
        found.append(
            Downloads(
                release, size, edition, has_text=has_text[round], public=public, is_withheld=is_withheld
            )
        )
    return found


def downloads_of(user: AnyUser, release: Release, *, public_part: bool = False) -> Downloads:
    return downloads_of_each(user, [release], public_part=public_part)[0]
