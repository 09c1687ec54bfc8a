from django.urls import path

from frontend.work import views

app_name = "work"
urlpatterns = [path("studies/<slug:slug>/work/", views.page, name="page")]
