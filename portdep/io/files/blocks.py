"""Tables in which each asset has a date column of its own, as a terminal's add-in writes them."""

from itertools import pairwise

import numpy as np

from portdep._core.errors import InputError
from portdep.io.files import words
from portdep.io.files.contents import NO_NAME
from portdep.io.files.layout import Located
from portdep.io.files.sources import NotHereError
from portdep.io.files.stamps import without_count


def _block_title(table: Located, start: int, stop: int) -> str:
    """The name over a date column or its values that is not a word for either."""
    for row in reversed(table.headers):
        for cell in row[start:stop]:
            key = words.key(without_count(cell))
            if not NO_NAME.fullmatch(cell) and key not in words.DATE and key not in words.FIELD:
                return cell
    return ""


def _only_holds_a_name(table: Located, position: int) -> bool:
    """Whether the column before a date column has no values, so that a name over it looks ahead."""
    if position < 0 or position - 1 in table.date_columns or not table.headers:
        return False
    is_field = words.key(table.headers[0][position]) in words.FIELD
    return not is_field and bool((table.column(position) == "").all())


def blocks_of(table: Located, positions: list[int]) -> dict[int, tuple[int, str]]:
    """For each column of values, which of the date columns it belongs to, and that one's title."""
    dated = table.date_columns
    leading = [column - 1 for column in dated if _only_holds_a_name(table, column - 1)]
    positions = [position for position in positions if position not in leading]
    if not positions:
        raise NotHereError("It has dates but no values.")
    dates_follow = positions[-1] < dated[-1] and positions[0] < dated[0]
    if not table.headers or (positions[0] < dated[0] and not dates_follow):
        raise InputError(
            "It has several date columns. Put each before its values, under the asset's name."
        )
    if dates_follow:
        starts = [0, *(column + 1 for column in dated[:-1])]
    else:
        starts = [column - 1 if column - 1 in leading else column for column in dated]
    titles = [_block_title(table, *span) for span in pairwise([*starts, table.grid.width])]
    numbers = np.searchsorted(starts, positions, side="right") - 1
    return {
        position: (n, titles[n]) for position, n in zip(positions, numbers.tolist(), strict=True)
    }
