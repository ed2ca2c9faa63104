from rest_framework import serializers

from assessment.common.serializers import api_link
from assessment.models import Announcement, Handout


class AnnouncementSerializer(serializers.ModelSerializer[Announcement]):
    round = serializers.CharField(source="round.slug")

    class Meta:
        model = Announcement
        fields = ["id", "round", "title", "text", "created_at"]


class HandoutSerializer(serializers.ModelSerializer[Handout]):
    download_url = api_link("handout-download")

    class Meta:
        model = Handout
        fields = ["id", "name", "file_name", "sha256", "size", "download_url"]
