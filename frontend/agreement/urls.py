from django.urls import include, path, re_path

from frontend.agreement import downloads, tables, views

app_name = "agreement"
pages = [
    path("", views.page, name="page"),
    path("aggregation/", views.aggregation, name="aggregation"),
    path("comparison/", views.comparison, name="comparison"),
    path("questions/<slug:name>/", views.question, name="question"),
    path("questions/<slug:name>/people/<int:member_id>/", views.person, name="person"),
    path("<slug:name>.csv", downloads.sheet, name="sheet"),
    re_path(r"^(?P<name>[a-z]+)\.(?P<file_format>svg|pdf)$", downloads.plot, name="plot"),
]
one_table = [
    path("", tables.result, name="table"),
    path("state/", tables.state, name="table-state"),
    path("delete/", tables.delete, name="table-delete"),
    re_path(r"^(?P<name>[a-z-]+)\.(?P<file_format>csv|svg|pdf|json)$", tables.download, name="table-file"),
]
urlpatterns = [
    path("studies/<slug:slug>/agreement/", include(pages)),
    path("agreement/", tables.upload, name="tables"),
    path("agreement/<slug:token>/", include(one_table)),
]
