from django.urls import path

from frontend.machines import views

app_name = "machines"
urlpatterns = [
    path("studies/<slug:slug>/machines/", views.page, name="page"),
    path("studies/<slug:slug>/machines/rest/", views.rest, name="rest"),
]
