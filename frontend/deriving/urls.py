from django.urls import path

from frontend.deriving import views

app_name = "deriving"
urlpatterns = [
    path("studies/<slug:slug>/derive/", views.page, name="page"),
    path("studies/<slug:slug>/derive/more/", views.more, name="more"),
    path("studies/<slug:slug>/derive/<int:job_id>/withdraw/", views.withdraw, name="withdraw"),
]
