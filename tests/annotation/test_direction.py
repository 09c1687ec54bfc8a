import pytest

from annotation.direction import direction_of


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("IBM פתחה משרד חדש", "rtl"),
        ("BBC نشرت الخبر أمس", "rtl"),
        ("שלום is how she greeted us", "ltr"),
        ("1234567890 , ... כן", "rtl"),
        ("١٢٣٤٥٦ ok", "ltr"),
        ("שָׁלוֹם hello", "ltr"),
        ("כן ok", "rtl"),
        ("ok כן", "ltr"),
        ("猫が走った", "ltr"),
        ("😀 …", "ltr"),
    ],
)
def test_a_text_runs_the_way_of_most_of_its_letters(text, direction):
    assert direction_of(text.split()) == direction
