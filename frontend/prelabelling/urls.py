from django.urls import include, path

from frontend.prelabelling import views

app_name = "prelabelling"
pages = [
    path("", views.page, name="page"),
    path("preview/", views.preview, name="preview"),
    path("<int:run_id>/", views.run_page, name="run"),
    path("<int:run_id>/cancel/", views.cancel, name="cancel"),
]
urlpatterns = [path("studies/<slug:slug>/models/prelabel/", include(pages))]
