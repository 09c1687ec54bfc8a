from django.urls import include, path

from frontend.studies import archiving, copying, items, overview, people, setup, transfer, withdrawing

app_name = "studies"
study = [
    path("", overview.overview, name="overview"),
    path("pause/", overview.pause, name="pause"),
    path("items/", items.item_list, name="items"),
    path("items/withdraw/", withdrawing.several, name="withdraw"),
    path("items/<int:item_id>/", items.item_detail, name="item"),
    path("items/<int:item_id>/resolve/", items.resolve, name="resolve"),
    path("items/<int:item_id>/use/", withdrawing.change, name="item-use"),
    path("people/", people.people, name="people"),
    path("people/machines/", people.new_machine, name="new-machine"),
    path("people/<int:member_id>/", people.change, name="member"),
    path("guidelines/", setup.guidelines, name="guidelines"),
    path("guidelines/edit/", setup.edit_guidelines, name="edit-guidelines"),
    path("settings/", setup.study_settings, name="settings"),
    path("import/", transfer.imports, name="import"),
    path("import/<int:intake_id>/aside/", withdrawing.whole_import, name="set-aside"),
    path("copy/", copying.copy, name="copy"),
    path("settings/archive/", archiving.archive, name="archive"),
    path("settings/delete/", archiving.delete, name="delete"),
    path("export/", transfer.exports, name="export"),
    path("export/<int:job_id>/", transfer.download, name="download"),
    path("jobs/<int:job_id>/", transfer.job_state, name="job"),
]
urlpatterns = [
    path("new/", setup.new_study, name="new"),
    path("new/preview/", setup.preview, name="preview"),
    path("studies/<slug:slug>/", include(study)),
]
