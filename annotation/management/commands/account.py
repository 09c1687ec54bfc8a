from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandParser

from annotation.actions.people import find_user, sign_in_link
from annotation.errors import InputError
from annotation.links import join_url
from annotation.management import base
from annotation.models import User


class Command(base.Command):
    help = "Print a single-use link that sets an account's password. A new account may create studies."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def run(self, **options: Any) -> dict[str, Any]:
        user = find_user(options["username"])
        created = user is None
        if user is None:
            user = User(username=options["username"], may_create_studies=True)
            user.set_unusable_password()
            try:
                user.full_clean()
            except ValidationError as error:
                raise InputError(" ".join(error.messages)) from error
            user.save()
        return {"link": join_url(sign_in_link(user)), "username": user.username, "created": created}

    def describe(self, result: dict[str, Any]) -> str:
        name = result["username"]
        if result["created"]:
            return f"Created the account {name}, which may create studies.\nlink: {result['link']}"
        return f"The account {name} exists. This link resets its password.\nlink: {result['link']}"
