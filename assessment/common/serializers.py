from typing import Any

from rest_framework import serializers

from assessment.common import upload_advice as advice
from assessment.common.plugin_api import PluginField
from assessment.models import Round
from assessment.storage.formats import UPLOAD_FORMATS, UPLOAD_HELP
from harmonizer.formats.base.format import FORMATS


def api_link(view: str, lookup: str = "pk") -> serializers.HyperlinkedIdentityField:
    return serializers.HyperlinkedIdentityField(view_name=f"api:{view}", lookup_field=lookup)


class RefusalSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    document = serializers.CharField(allow_null=True)
    message = serializers.CharField()
    advice = serializers.SerializerMethodField()

    def get_advice(self, problem: dict[str, Any]) -> str:
        return advice.for_upload(problem)


class FileUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text=UPLOAD_HELP)
    format = PluginField(
        FORMATS,
        UPLOAD_FORMATS,
        required=False,
        allow_blank=True,
        help_text="By default the content tells it.",
    )


def round_field() -> "serializers.SlugRelatedField[Round]":
    return serializers.SlugRelatedField("slug", queryset=Round.objects.all())
