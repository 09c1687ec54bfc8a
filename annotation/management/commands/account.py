from typing import Any

from django.core.management import CommandParser

from annotation.actions.people import create_account, find_user, new_personal_token, sign_in_link
from annotation.links import join_url
from annotation.management import base


class Command(base.Command):
    help = "Print a single-use link that sets an account's password. A new account may create studies."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--token", action="store_true", help="print a personal API token in its place")

    def run(self, **options: Any) -> dict[str, Any]:
        found = find_user(options["username"])
        user = found or create_account(options["username"])
        if options["token"]:
            token = new_personal_token(user, "Made on the server")
            return {"token": token, "username": user.username, "created": not found}
        return {"link": join_url(sign_in_link(user)), "username": user.username, "created": not found}

    def describe(self, result: dict[str, Any]) -> str:
        name = result["username"]
        if "token" in result:
            return f"This token acts as {name}, in all their studies.\ntoken: {result['token']}"
        if result["created"]:
            return f"Created the account {name}, which may create studies.\nlink: {result['link']}"
        return f"The account {name} exists. This link resets its password.\nlink: {result['link']}"
