"""The built-in protocols for marking events and relating them."""

import io

import pytest

from annotation.formats.registry import writers_for
from annotation.protocols import Protocol, Subject, builtin_protocol, load_protocol
from annotation.protocols.loading import BUILTIN
from qc.exports import export
from tests.annotation.protocols.test_selectors import TREE
from tests.qc.stats.test_reading import NAMED, read
from tests.support.formats import BAKER, conll
from tests.support.studies import add_member
from tests.support.transfer import Desk
from vendler.demo import cast

NEW = ("triggers", "arguments", "temporal", "causal")


@pytest.mark.django_db
@pytest.mark.parametrize("name", NEW)
def test_each_takes_items_from_trees_roles_and_a_table_and_gives_every_export(tmp_path, name):
    desk, protocol = Desk(tmp_path), load_protocol(name)
    marked = ["Dogs tried barking", "Dogs [tried] barking", "Dogs [tried] [barking]"][len(protocol.marks)]
    sources = desk.save("a.conllu", TREE), desk.save("b.conll", conll(BAKER)), desk.table("text", [[marked]])
    imports = [desk.load("study", source, protocol=name) for source in sources]
    assert all(imported.items for imported in imports)
    study, first = imports[0].study, protocol.questions[0]
    answer = first.rules.possible(Subject(protocol.marks, {}, ["one"]))[-1]
    cast.work(add_member(study), 2, lambda lease: ({first.name: answer}, {}))
    for format_name in writers_for(protocol).keys() & {"csv", "jsonl", "uds-raw", "uds-normalized"}:
        report = export(study, format_name, out := io.StringIO())
        assert first.name in out.getvalue() + " ".join(report.warnings), format_name


@pytest.mark.parametrize("name", NEW)
def test_a_stored_protocol_or_a_file_of_that_name_means_what_it_did(tmp_path, monkeypatch, name):
    stored = load_protocol("event-event").model_dump(exclude={"items"}) | {"name": name}
    assert Protocol.model_validate(stored).items == "sentences"
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("item,questions\n")
    assert load_protocol(name).name == name
    (tmp_path / name).write_bytes((BUILTIN / "subevent.toml").read_bytes())
    assert (load_protocol(name).name, builtin_protocol(name).name) == ("subevent", name)


def test_a_table_with_the_same_question_keeps_its_own_scale():
    table = read(NAMED + "1,a,order,before\n1,b,order,after\n")
    assert table.questions["order"].scale.values == ("after", "before")
