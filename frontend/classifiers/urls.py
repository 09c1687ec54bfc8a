from django.urls import include, path, re_path

from frontend.classifiers import mistakes, views

app_name = "classifiers"
pages = [
    path("", views.page, name="page"),
    path("train/", views.train, name="train"),
    path("mistakes/", mistakes.mistakes, name="mistakes"),
    path("<int:number>/", views.page, name="version"),
    re_path(
        r"^(?P<number>[0-9]{1,9})/(?P<target>\w+)-(?P<name>curve|ranges)\.(?P<kind>svg|pdf)$",
        views.plot,
        name="plot",
    ),
]
urlpatterns = [path("studies/<slug:slug>/models/", include(pages))]
