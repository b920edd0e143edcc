"""A fund's record as factsheets give it, with a row per year and a column per month."""

from portdep.io.files.grid import Grid
from portdep.io.files.layout import Located
from portdep.io.files.months import month_numbers, month_word

_MONTHS = list(range(1, 13))
_MOST_COLUMNS = 16  # The year, twelve months, and a few totals such as the year's and an index's.


def by_month(table: Located) -> Grid | None:
    """The same cells with a row per month, if the table is one series by year and month."""
    if not table.headers or not len(_MONTHS) < table.grid.width <= _MOST_COLUMNS:
        return None
    years = table.column(table.date_column)
    # Rows between the years, such as a benchmark's, would be lost.
    filled = table.grid.filled[table.rows[0] : table.rows[-1] + 1]
    has_other_rows = (filled > 0).sum() > len(years)
    if has_other_rows or not (years.is_unique and years.str.fullmatch(r"\d{4}").all()):
        return None
    spelled = [month_word(title) for title in table.headers[0]]
    numbers = month_numbers(set(spelled))
    positions = [position for position, word in enumerate(spelled) if word in numbers]
    if [numbers[spelled[position]] for position in positions] != _MONTHS:
        return None
    # The titles can say what the numbers are, and in which unit.
    rows = [table.grid.row(row) for row in range(table.rows[0] - 1)]
    has_unit = any("%" in title for title in table.titles)
    rows.append(["Month", "Value (%)" if has_unit else "Value"])
    for row, year in zip(table.rows, years, strict=True):
        cells = table.grid.take([row], positions).to_pylist()
        rows += [[f"{year}-{month:02}", cell] for month, cell in enumerate(cells, 1) if cell]
    return Grid.of_rows(rows, table.grid.separator, "a row per year and a column per month")
