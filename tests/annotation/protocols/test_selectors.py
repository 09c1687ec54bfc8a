"""A protocol's selector, not its name, decides what its study imports and exports."""

import re

import pytest

from annotation.errors import InputError
from annotation.formats.registry import writers_for
from annotation.protocols import Protocol, load_protocol, parse_protocol
from annotation.protocols.loading import BUILTIN
from annotation.protocols.selectors import BY_NAME
from tests.support.formats import BAKER, conll
from tests.support.transfer import Desk

TREE = """\
1 Dogs dog NOUN NNS Number=Plur 2 nsubj _ _
2 tried try VERB VBD _ 0 root _ _
3 barking bark VERB VBG _ 2 xcomp _ _
""".replace(" ", "\t")


def edited(builtin, key, line):
    return re.sub(f"(?m)^{key} = .*", line, (BUILTIN / f"{builtin}.toml").read_text(), count=1)


@pytest.mark.parametrize("name", BY_NAME)
def test_a_protocol_without_a_selector_gets_it_from_its_name(name):
    stored = load_protocol(name).model_dump(exclude={"items"})
    assert Protocol.model_validate(stored).items == load_protocol(name).items != "sentences"
    assert Protocol.model_validate(stored | {"name": "own"}).items == "sentences"


@pytest.mark.django_db
@pytest.mark.parametrize("name", BY_NAME)
def test_a_builtin_protocol_under_another_name_takes_the_same_items(tmp_path, name):
    desk = Desk(tmp_path)
    corpus = desk.save("a.conll", conll(BAKER)) if name == "eder" else desk.save("a.conllu", TREE)
    own = desk.save("own.toml", edited(name, "name", 'name = "own"'))
    first, second = (desk.load(f"s{n}", corpus, protocol=str(p)).study for n, p in enumerate((name, own)))
    assert desk.lines(second, "item") == desk.lines(first, "item") != []
    assert writers_for(second.protocol) == writers_for(name)
    plain = desk.save("plain.toml", edited(name, "items", 'items = "sentences"'))
    with pytest.raises(InputError, match="asks about whole sentences"):
        desk.load("plain", corpus, protocol=str(plain))


@pytest.mark.parametrize(
    ("key", "line", "message"),
    [
        ("items", 'items = "verbs"', "line 4: items: this must be 'sentences', "),
        ("name", "", "name: this key"),
    ],
)
def test_a_mistake_is_reported_once(key, line, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_protocol(edited("subevent", key, line).encode(), "own.toml")
    assert "\n" not in str(caught.value)
