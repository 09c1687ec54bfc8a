from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from django.views.decorators.http import require_safe

from annotation.api.schema import schema
from annotation.models import Study


@require_safe
def health(request: HttpRequest) -> JsonResponse:
    try:
        Study.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database cannot be used"}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("api/v1/", include("annotation.api.urls")),
    path("api/v1/schema/", schema, name="schema"),
    path("health/", health, name="health"),
    path("", include("frontend.urls")),
]
