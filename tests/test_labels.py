from hypothesis import given
from hypothesis import strategies as st

from portdep._core.labels import short_names


def test_a_family_of_funds_is_told_apart_by_its_own_words():
    sectors = ["Energy", "Consumer Staples", "Consumer Discretionary"]
    funds = [f"State Street Select Sector SPDR {sector} ETF" for sector in sectors]
    assert short_names(funds, 28) == [f"{sector}…" for sector in sectors]


def test_names_without_words_keep_the_part_that_differs():
    names = [f"GlobalEquityIncomeFundClass{share}" for share in ("Acc", "Inc")]
    assert short_names(names, 12) == ["Glob…lassAcc", "Glob…lassInc"]


@given(st.lists(st.text("ab _…2", max_size=30), max_size=30), st.integers(6, 20))
def test_short_names_fit_differ_and_do_not_depend_on_the_order(names, width):
    short = short_names(names, width)
    assert len(set(short)) == len(set(names))
    assert all(len(label) <= width for label in short)
    assert all(
        label == name for label, name in zip(short, names, strict=True) if len(name) <= width
    )
    assert short_names(names[::-1], width) == short[::-1]


def test_no_name_is_shortened_to_what_follows_its_and():
    names = ["Consumer Discretionary", "Consumer Discretionary and Communication Services"]
    assert short_names(names, 34) == [names[0], "Consumer Discretionary and Commun…"]
