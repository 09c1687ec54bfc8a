from django.urls import path

from frontend.protocols import views

app_name = "protocols"
urlpatterns = [
    path("new/protocol/", views.write, name="write"),
    path("new/protocol/check/", views.check_new, name="check-new"),
    path("studies/<slug:slug>/protocol/", views.edit, name="edit"),
    path("studies/<slug:slug>/protocol/check/", views.check, name="check"),
]
