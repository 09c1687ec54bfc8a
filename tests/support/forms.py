"""Reading a page's links and forms, and sending a form as a browser does."""

from copy import deepcopy
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from django.test import Client

from tests.support.studies import signed_in


@dataclass
class Form:
    """A form as one of its buttons sends it."""

    button: str = ""
    address: str = ""
    values: dict[str, list] = field(default_factory=dict)
    # Those that a person must fill in, with their types.
    required: dict[str, str] = field(default_factory=dict)

    def send(self, client, **values):
        return client.post(self.address, self.values | values)


class Page(HTMLParser):
    def __init__(self, address, html):
        super().__init__()
        self.address, self.links, self.forms = address, [], []
        self._form, self._buttons, self._open = None, [], None
        self.feed(html)

    def form(self, button):
        return next(form for form in self.forms if form.button == button)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type", tag)
        if tag == "a" and "href" in given:
            self.links.append(urljoin(self.address, given["href"]))
        elif tag == "form" and given.get("method") == "post":
            self._form, self._buttons = Form(address=urljoin(self.address, given.get("action", ""))), []
        elif self._form is None:
            return
        elif tag == "button" and kind != "reset":
            self._buttons.append(given | {"text": ""})
            self._open = tag, None
        elif tag in ("select", "textarea"):
            self._open = tag, name
        elif tag == "option" and self._open:  # A datalist's options are only suggestions.
            if "selected" in given or self._open[1] not in self._form.values:
                self._form.values[self._open[1]] = [given.get("value", "")]
        elif tag == "input" and name and kind in ("checkbox", "radio"):
            if "checked" in given or ("required" in given and name not in self._form.values):
                self._form.values.setdefault(name, []).append(given.get("value", "on"))
        elif tag == "input" and name and kind != "file":
            self._form.values.setdefault(name, []).append(given.get("value") or "")
        if (
            self._form
            and "required" in given
            and kind not in ("checkbox", "radio")
            and not given.get("value")
        ):
            self._form.required[name] = kind

    def handle_data(self, text):
        match self._open:
            case "button", _:
                self._buttons[-1]["text"] += text
            case "textarea", name if text.strip():
                self._form.values[name] = [text]

    def handle_endtag(self, tag):
        if self._open and tag == self._open[0]:
            self._open = None
        elif tag == "form" and self._form:
            for button in self._buttons:
                form = deepcopy(self._form)
                form.button = " ".join(button["text"].split())
                form.address = urljoin(self.address, button.get("formaction", form.address))
                if "name" in button:
                    form.values[button["name"]] = [button.get("value") or ""]
                self.forms.append(form)
            self._form = None


def read(client, address):
    reply = client.get(address, follow=True)
    assert reply.status_code == 200, address
    return Page(reply.redirect_chain[-1][0] if reply.redirect_chain else address, reply.text)


def browser(member=None):
    """A client whose CSRF tokens are checked."""
    client = Client(enforce_csrf_checks=True)
    if member:
        client.cookies = signed_in(member).cookies
    return client


def send_twice(client, form, **values):
    """A double click: the browser never sees the first reply, nor its cookies. Returns the second."""
    cookies = deepcopy(client.cookies)
    form.send(client, **values)
    client.cookies = cookies
    return form.send(client, **values)
