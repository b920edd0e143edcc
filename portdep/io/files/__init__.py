"""Read files as people save them.

`containers` turns any file into a `grid` of text cells, and `tables` splits a grid into its tables.
`holdings` reads portfolios from those, and `matrix` a matrix. A history takes these steps, which
`series` runs for one file and `reading` for many:

1. `layout` finds each table's header and dates, with `stamps`, and `picking` takes the right table.
   `year_rows` first gives each month a row, where the months are columns.
2. `columns` chooses the series: by their `fields`, their `contents` and any `blocks` of own dates.
3. `numbers`, `dates` and `months` parse the cells, and `arranging` gives each date a row.
4. `meaning` and `yields` tell prices, returns and yields apart.

`mistaken` and `quotes` refuse what only looks like a history of several assets.

For holdings, `statements` finds the tables with a row per ticker, and `accounts` those of the book.
`position_rows` and `currencies` put their rows in one form, and `positions` and `totals` tell what
the amounts are.
"""
