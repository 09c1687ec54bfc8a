from typing import Any

from django.db import transaction

from annotation.actions.people import sign_in_link
from annotation.links import join_url, site_url
from annotation.models import Role, Study
from vendler.demo import cast, chain, crowd, eder, quality, text, uds
from vendler.management.commands import serve

STUDIES: dict[str, Any] = {
    "demo": eder.prepare,
    "demo-quality": quality.prepare,
    "demo-subevent": uds.prepare_subevent,
    "demo-event-event": uds.prepare_event_event,
    "demo-event-entity": uds.prepare_event_entity,
    "demo-text": text.prepare,
    chain.TRIGGERS: chain.prepare_triggers,
    "demo-order": chain.prepare_order,
    "demo-crowd": crowd.prepare,
}


class Command(serve.Command):
    help = "Start ready studies, and print a sign-in link for each role. Answers from earlier runs are kept."

    def greet(self, **options: Any) -> None:
        for slug, prepare in STUDIES.items():
            with transaction.atomic():
                if not Study.objects.filter(slug=slug).exists():
                    prepare(slug)
        self.stdout.write(f"Vendler is at {site_url()}/  (Ctrl+C stops it)\n\nOpen a link to sign in:\n\n")
        for role in (Role.MANAGER, Role.ANNOTATOR, Role.INSPECTOR, Role.EXPERT):
            self.stdout.write(f"  {role:<10} {join_url(sign_in_link(cast.account(role), reusable=True))}")
        if stand_ins := crowd.start_stand_ins("demo-crowd"):
            self.stdout.write(
                "\nStand-ins for the crowd platforms, as a worker sees them. No money moves:\n\n"
            )
        for label, url in stand_ins.items():
            self.stdout.write(f"  {label:<10} {url}/")
