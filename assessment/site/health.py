from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from assessment.models import Job
from assessment.storage import disk, store


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    # First, since a full disk can be why the database fails.
    if any(disk.is_full(folder) for folder in store.folders()):
        return JsonResponse({"status": "disk full"}, status=503)
    try:
        Job.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})
