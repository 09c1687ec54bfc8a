import pytest

from annotation.protocols import builtin_names, builtin_protocol, parse_protocol
from annotation.protocols.editing import as_toml, differences
from tests.support.pilots import TENSE


def parsed(text):
    return parse_protocol(text.encode(), "")


@pytest.mark.parametrize("name", builtin_names())
def test_the_editors_text_is_the_protocol(name):
    protocol = builtin_protocol(name)
    assert parsed(as_toml(protocol)) == protocol.model_copy(update={"guidelines": ""})


@pytest.mark.parametrize(
    ("old", "new", "is_wording"),
    [
        ('"When?"', '"At what time?"\nhelp = "Look at the verb."', True),
        ('"past" }', '"past", label = "Earlier", key = "p" }', True),
        ('title = "Tense"', 'title = "Time"\ncontext = 2', True),
        ('"future"', '"later"', False),
        ('"past" }, { value = "present"', '"present" }, { value = "past"', False),
        (
            '"past" }, { value = "present"',
            '"past", label = "Present" }, { value = "present", label = "Past"',
            False,
        ),
        ('kind = "choice"', 'kind = "ordinal"', False),
        ('kind = "choice"', 'kind = "choice"\nconfidence = true', False),
        ('name = "tense"\nkind', 'name = "time"\nkind', False),
    ],
)
def test_wording_is_told_from_meaning(old, new, is_wording):
    found = differences(parsed(TENSE), parsed(TENSE.replace(old, new)))
    assert found
    assert all(one.is_wording for one in found) == is_wording
