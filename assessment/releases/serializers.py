from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from assessment.common.serializers import api_link
from assessment.models import Release
from assessment.visibility.release_files import Downloads, downloads_of_each


class FileSerializer(serializers.Serializer[Any]):
    format = serializers.CharField()
    name = serializers.CharField()
    sha256 = serializers.CharField()
    size = serializers.IntegerField()
    losses = serializers.DictField(
        child=serializers.IntegerField(), default=dict, help_text="What the format has no room for."
    )
    url = serializers.URLField()


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    """`sha256` and `size` are those of the file that `download_url` gives to you."""

    url = api_link("release-detail")
    round = serializers.CharField(source="round.slug")
    spans = serializers.IntegerField()
    documents = serializers.SerializerMethodField(help_text="In your files: all, or the public part.")
    hidden_documents = serializers.SerializerMethodField(
        help_text="How many of those are hidden from participants. Only organisers get any."
    )
    sha256 = serializers.SerializerMethodField()
    size = serializers.SerializerMethodField()
    files = serializers.SerializerMethodField(help_text="Those that are written. Ask for another to add it.")
    download_url = api_link("release-download")
    manifest_url = api_link("release-manifest")

    class Meta:
        model = Release
        fields = [
            *("id", "url", "round", "version", "is_seed", "note", "method", "published_at", "spans"),
            *("documents", "hidden_documents", "sha256", "size", "download_url", "manifest_url", "files"),
        ]

    def _downloads(self, release: Release) -> Downloads:
        if "listed" not in self.context:
            shown: Any = self.parent.instance if self.parent else [release]
            listed = downloads_of_each(self.context["request"].user, shown)
            self.context["listed"] = {downloads.release: downloads for downloads in listed}
        downloads: Downloads = self.context["listed"][release]
        return downloads

    def get_documents(self, release: Release) -> int:
        return self._downloads(release).documents

    def get_hidden_documents(self, release: Release) -> int:
        return self._downloads(release).hidden_documents

    def get_sha256(self, release: Release) -> str | None:
        return (self._downloads(release).file() or {}).get("sha256")

    def get_size(self, release: Release) -> int | None:
        return (self._downloads(release).file() or {}).get("size")

    @extend_schema_field(FileSerializer(many=True))
    def get_files(self, release: Release) -> Any:
        url = self.context["request"].build_absolute_uri(reverse("api:release-download", args=[release.pk]))
        files = [file | {"url": f"{url}?as={file['format']}"} for file in self._downloads(release).files]
        return FileSerializer(files, many=True).data
