from typing import Any

from django.db import transaction

from annotation.actions.people import sign_in_link
from annotation.links import join_url, site_url
from annotation.models import Role, Study
from vendler.demo import cast, eder
from vendler.management.commands import serve

STUDIES = {
    "demo": eder.prepare,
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
