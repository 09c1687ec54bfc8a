from django.urls import URLPattern

app_name = "classifiers"
urlpatterns: list[URLPattern] = []
