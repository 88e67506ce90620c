"""Results that show as their tables, in a notebook and at a prompt."""

from regiv.reporting.presentation import Presentation
from regiv.reporting.tables.standard import standard_tables
from regiv.reporting.tables.table import Table
from regiv.results.results import Results

_MOST_ROWS = 80


class DisplayedResults(Results):
    def _tables(self) -> list[Table]:
        tables = standard_tables(self.cells, Presentation()) if self.stored else []
        return [
            table._replace(rows=table.rows[:_MOST_ROWS], note=f"{table.note} `regiv.tables` has more rows.")
            if len(table.rows) > _MOST_ROWS
            else table
            for table in tables
        ]

    def _without_tables(self) -> str:
        return f"Results of {len(self.stored)} cell(s), in which {self.failed:,} replications failed"

    def __repr__(self) -> str:
        return "\n".join(table.text() for table in self._tables()) or self._without_tables()

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._tables()) or self._without_tables()
