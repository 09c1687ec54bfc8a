from django.urls import path

from annotation.api import views

app_name = "api"
urlpatterns = [
    path("studies/<slug:slug>/", views.study, name="study"),
    path("studies/<slug:slug>/status/", views.status, name="status"),
    path("studies/<slug:slug>/guidelines/", views.guidelines, name="guidelines"),
    path("studies/<slug:slug>/next/", views.next_item, name="next"),
    path("studies/<slug:slug>/progress/", views.progress, name="progress"),
    path("studies/<slug:slug>/revisit/", views.revisit, name="revisit"),
    path("studies/<slug:slug>/history/", views.history, name="history"),
    path("leases/<int:lease_id>/answer/", views.answer, name="answer"),
    path("leases/<int:lease_id>/skip/", views.skip, name="skip"),
    path("leases/<int:lease_id>/faulty/", views.faulty, name="faulty"),
    path("leases/<int:lease_id>/context/", views.context, name="context"),
    path("leases/<int:lease_id>/undo/", views.undo, name="undo"),
    path("leases/<int:lease_id>/flag/", views.flag, name="flag"),
]
