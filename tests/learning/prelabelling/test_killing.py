"""The command in processes of its own."""

import pytest

from tests.support.model_server import says
from tests.support.services import wait_for


@pytest.mark.one_database
def test_a_second_command_is_refused_and_after_a_kill_asks_only_for_the_rest(site, server):
    site.env["OPENAI_BASE_URL"] = server.url
    (site.folder / "shops.txt").write_text("\n\n".join(f"She opened shop {n} today." for n in range(8)))
    site.run("import", "study", "shops.txt", "--protocol", "triggers")
    reply, prelabel = says({"events": []}), ["prelabel", "study", "--model", "m", "--concurrency", "1"]
    server.reply = lambda request: reply if len(server.requests) != 4 else server.hang()
    first = site.start("vendler", *prelabel)
    wait_for(lambda: len(server.requests) == 4)

    second = site.call(*prelabel)
    assert (second.returncode, len(server.requests)) == (1, 4)
    assert "at work already" in second.stderr

    site.kill(first)
    assert site.run(*prelabel)["judgements"] == 5
    asked = [request.body["messages"][-1]["content"] for request in server.requests]
    assert (len(asked), len(set(asked)), asked.count(asked[3])) == (9, 8, 2)
