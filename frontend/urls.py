from django.urls import include, path

urlpatterns = [
    path("", include(f"frontend.{subject}.urls"))
    for subject in (
        "accounts",
        "studies",
        "protocols",
        "deriving",
        "work",
        "quality",
        "agreement",
        "batches",
        "classifiers",
        "prelabelling",
        "machines",
        "ontologies",
    )
]
