from django.urls import include, path

from frontend.batches import attempts, signs, views, workers

app_name = "batches"

managers = [
    path("", views.batch_list, name="list"),
    path("new/<slug:platform_name>/", views.edit, name="new"),
    path("<int:batch_id>/", views.batch_page, name="batch"),
    path("<int:batch_id>/edit/", views.edit, name="edit"),
    path("<int:batch_id>/steer/", views.steer, name="steer"),
    path("<int:batch_id>/ledger.csv", views.ledger_file, name="ledger"),
    path("<int:batch_id>/approve/", attempts.approve_several, name="approve"),
    path("attempts/<int:attempt_id>/", attempts.attempt_page, name="attempt"),
    path("payments/<int:payment_id>/", attempts.resolve_payment, name="resolve"),
]
urlpatterns = [
    path("studies/<slug:slug>/batches/", include(managers)),
    path("crowd/<slug:token>/", workers.entry, name="entry"),
    path("crowd/work/<str:token>/", workers.standing, name="standing"),
    path("crowd/work/<str:token>/items/", workers.items, name="items"),
    path("crowd/work/<str:token>/signs/", signs.report, name="signs"),
]
