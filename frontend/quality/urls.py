from django.urls import include, path, re_path

from frontend.quality import dashboard, gold, inbox, items, paper, plan, planner
from qc.loop import api

app_name = "quality"
pages = [
    path("", dashboard.dashboard, name="dashboard"),
    path("stages/<int:stage>/release/", dashboard.release, name="release"),
    path("inspect/", dashboard.inspect_now, name="inspect"),
    path("places/", dashboard.fill_places, name="places"),
    path("people/<int:member_id>/promote/", dashboard.promote, name="promote"),
    path("people/<int:member_id>/take-over/", dashboard.take_over, name="take-over"),
    re_path(
        r"^audits/(?P<verdict_id>[0-9]{1,18})/(?P<decision>remove|keep|reverse)/$",
        dashboard.decide,
        name="decide",
    ),
    path("plan/", plan.settings, name="plan"),
    path("plan/switch/", plan.switch, name="switch"),
    path("planner/", planner.compare, name="compare"),
    path("planner/adopt/", planner.adopt, name="adopt"),
    path("report/", plan.report, name="report"),
    re_path(r"^report\.(?P<suffix>md|json)$", plan.report, name="report-file"),
    path("report/<str:filename>", paper.file, name="paper"),
    path("gold/", gold.gold, name="gold"),
    path("gold/ask/", gold.ask, name="gold-ask"),
    path("gold/make/", gold.make, name="gold-make"),
    path("gold/<int:item_id>/", gold.change, name="gold-change"),
    path("items/<int:item_id>/reveal/", items.reveal, name="reveal"),
    path("items/<int:item_id>/send/", items.send, name="send"),
    path("items/<int:item_id>/reopen/", items.reopen, name="reopen"),
    path("items/<int:item_id>/withdraw/", items.withdraw, name="withdraw"),
    path("rulings/ask-again/", items.ask_again, name="ask-again"),
    path("ties/send/", items.send_ties, name="send-ties"),
    path("disputed/send/", items.send_disputed, name="send-disputed"),
    path("inbox/", inbox.inbox, name="inbox"),
]
urlpatterns = [
    path("studies/<slug:slug>/quality/", include(pages)),
    path("api/v1/", include(api.urlpatterns)),
]
