import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from crowd.money import decimal_text, display, hourly_pay, parse_amount
from mturk.fees import bonus_fee, reward_fee


@pytest.mark.parametrize(
    ("text", "cents"),
    [("0.29", 29), ("0,29", 29), (".5", 50), ("$12", 1200), (" £1.05 ", 105), ("3 €", 300), ("7.", 700)],
)
def test_amounts_are_read_as_people_type_them(text, cents):
    assert parse_amount(text) == cents


@pytest.mark.parametrize("text", ["", ".", "1,000", "1.000", "-1", "1e3", "nan", "1 000", "9" * 5000])
def test_an_ambiguous_or_impossible_amount_is_refused(text):
    with pytest.raises(InputError, match="two decimals"):
        parse_amount(text)


@given(st.integers(0, 10**12))
def test_no_cent_is_lost_between_text_and_number(cents):
    assert parse_amount(decimal_text(cents)) == cents


def test_amounts_are_shown_with_their_currency():
    assert (display(123405, "GBP"), display(-5, "USD")) == ("£1,234.05", "−$0.05")


def test_mturk_fees_round_half_up_have_a_floor_and_double_from_ten_assignments():
    assert [reward_fee(cents) for cents in (0, 2, 12, 13, 100)] == [1, 1, 2, 3, 20]
    assert (reward_fee(100, 9), reward_fee(100, 10), bonus_fee(1), bonus_fee(29)) == (20, 40, 1, 6)


def test_hourly_pay_follows_the_median_time():
    assert hourly_pay(50, [60, 300, 9000]) == 600
    assert hourly_pay(50, []) is None
