from django.urls import include, path

urlpatterns = [
    path("", include(f"frontend.{subject}.urls"))
    for subject in (
        "accounts",
        "studies",
        "deriving",
        "work",
        "quality",
        "agreement",
        "batches",
        "classifiers",
        "prelabelling",
        "ontologies",
    )
]
