from django.urls import URLPattern

app_name = "ontologies"
urlpatterns: list[URLPattern] = []
