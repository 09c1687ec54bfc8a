from django.urls import include, path, re_path

from frontend.ontologies import views

app_name = "ontologies"
study = [
    path("", views.ontologies, name="list"),
    path("<int:ontology_id>/", views.read, name="report"),
    path("<int:ontology_id>/download/", views.download, name="download"),
    path("<int:ontology_id>/delete/", views.delete, name="delete"),
    re_path(r"^(?P<ontology_id>[0-9]{1,18})/evidence\.(?P<file_format>svg|pdf)$", views.plot, name="plot"),
]
urlpatterns = [
    path("studies/<slug:slug>/ontologies/", include(study)),
    path("ontologies/report.css", views.stylesheet, name="stylesheet"),
]
