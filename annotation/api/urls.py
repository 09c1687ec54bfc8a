from django.urls import path, register_converter
from django.urls.converters import IntConverter

from annotation.api import views


class RowId(IntConverter):
    regex = "[0-9]{1,18}"  # More would overflow the database's integers.


register_converter(RowId, "id")

app_name = "api"
urlpatterns = [
    path("studies/<slug:slug>/", views.study, name="study"),
    path("studies/<slug:slug>/status/", views.status, name="status"),
    path("studies/<slug:slug>/guidelines/", views.guidelines, name="guidelines"),
    path("studies/<slug:slug>/next/", views.next_item, name="next"),
    path("studies/<slug:slug>/progress/", views.progress, name="progress"),
    path("studies/<slug:slug>/revisit/", views.revisit, name="revisit"),
    path("studies/<slug:slug>/history/", views.history, name="history"),
    path("leases/<id:lease_id>/answer/", views.answer, name="answer"),
    path("leases/<id:lease_id>/skip/", views.skip, name="skip"),
    path("leases/<id:lease_id>/undo/", views.undo, name="undo"),
    path("leases/<id:lease_id>/flag/", views.flag, name="flag"),
]
