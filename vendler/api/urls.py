from rest_framework.routers import SimpleRouter

from vendler.api import (
    crowd,
    items,
    learning,
    machines,
    members,
    prelabelling,
    quality,
    statistics,
    studies,
    tokens,
    transfer,
)

STUDY = "studies/<slug:slug>"
ROUTES = {
    "tokens": tokens.Tokens,
    "studies": studies.Studies,
    f"{STUDY}/members": members.Members,
    f"{STUDY}/imports": transfer.Imports,
    f"{STUDY}/exports": transfer.Exports,
    f"{STUDY}/jobs": transfer.Jobs,
    f"{STUDY}/items": items.Items,
    f"{STUDY}/judgements": items.Judgements,
    f"{STUDY}/verdicts": quality.Verdicts,
    f"{STUDY}/gold": quality.GoldRoutes,
    f"{STUDY}/statistics": statistics.Statistics,
    f"{STUDY}/models": learning.Models,
    f"{STUDY}/machines": machines.Machines,
    f"{STUDY}/prelabel": prelabelling.Runs,
    f"{STUDY}/ontologies": learning.Ontologies,
    f"{STUDY}/batches": crowd.Batches,
    f"{STUDY}/attempts": crowd.Attempts,
    f"{STUDY}/payments": crowd.Payments,
}

app_name = "managing"
router = SimpleRouter(use_regex_path=False)
for prefix, routes in [*ROUTES.items(), (STUDY, studies.OneStudy), (STUDY, quality.PlanRoutes)]:
    router.register(prefix, routes, basename=routes.__name__.lower())
urlpatterns = router.urls
