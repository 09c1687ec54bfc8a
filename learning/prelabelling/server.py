"""Where the text goes. The address and the key come from the environment, and are never stored or logged."""

import os
import re
from base64 import b64encode
from ipaddress import ip_address
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from annotation.errors import Conflict, InputError

ADDRESS, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
HIDDEN = "[hidden]"
# A secret of this length is no ordinary word, as the dummy keys of local servers are.
UNMISTAKABLE = 16
# NUL and halves of a surrogate pair, which a database cannot hold, and what would steer a terminal.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Server:
    """Of its attributes, only `host` and `is_local` may be shown."""

    def __init__(self, address: str, key: str = "") -> None:
        try:
            parts = urlsplit(address)
            name, _ = parts.hostname or "", parts.port
            name.encode("idna")
        except ValueError:
            name = ""
        if not name or parts.scheme not in ("http", "https") or " " in address or not address.isprintable():
            raise InputError(f"{ADDRESS} must be an address such as http://localhost:8080/v1.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY} holds a character that no key has.")
        self.host = parts.netloc.rpartition("@")[2]
        self.is_local = _is_loopback(name)
        self.url = f"{parts.scheme}://{self.host}{parts.path}"
        self.query = dict(parse_qsl(parts.query))
        self.authorization = f"Bearer {key}" if key else ""
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        login = b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        if login:
            self.authorization = f"Basic {login}"
        self._secrets = {key, password or user, login} - {""}
        # A gateway may take its key in the path or the query.
        in_address = (piece for piece in (*parts.path.split("/"), *self.query.values()) if len(piece) >= 8)
        known = {*self._secrets, *in_address, address, self.url, self.host, name, user} - {""}
        forms = {form for text in known for form in (text, quote(text, safe=""), text.replace("/", r"\/"))}
        patterns = (
            re.escape(form) if len(form) >= 8 else rf"(?<!\w){re.escape(form)}(?!\w)"
            for form in sorted(forms, key=len, reverse=True)
        )
        # Hosted servers quote a key with stars for its middle.
        self._pattern = re.compile("|".join([*patterns, r"[\w-]{1,20}\*{4,}[\w-]*"]), re.IGNORECASE)

    def scrubbed(self, text: str, most: int) -> str:
        """A server's words, fit to store and to show."""
        text = self._pattern.sub(HIDDEN, _UNPRINTABLE.sub("\ufffd", text))
        return text if len(text) <= most else text[: most - 1] + "…"

    def is_echoed_in(self, text: str) -> bool:
        return any(len(secret) >= UNMISTAKABLE and secret in text for secret in self._secrets)


def configured() -> Server | None:
    address = os.environ.get(ADDRESS, "").strip()
    return Server(address, os.environ.get(KEY, "").strip()) if address else None


def required() -> Server:
    """There is no default address, so that a key which is set for another program sends nothing anywhere."""
    if server := configured():
        return server
    raise Conflict(
        f"No model server is set, so nothing was sent. Set {ADDRESS} to its address, such as "
        f"http://localhost:8080/v1, and {KEY} if it needs a key."
    )


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
