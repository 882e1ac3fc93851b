"""One row of a table, or one JSON object."""

from typing import Any, NamedTuple

from datamodules.records.cells import as_list


class Record(NamedTuple):
    file: str
    spot: str  # such as "line 3"
    columns: tuple[str, ...]  # all of them, as they are written
    cells: dict[str, Any]  # at least those that were asked for
    is_typed: bool = True  # in CSV every cell is a string

    @property
    def place(self) -> str:
        return f"{self.file}, {self.spot}"

    def value(self, column: str, *, of_numbers: bool = False) -> Any:
        """A cell as JSON would hold it: None for NaN, and a list for one that CSV spells out."""
        cell = self.cells.get(column)
        if not self.is_typed and cell:
            return as_list(cell, f"{self.place}: '{column}'", of_numbers=of_numbers)
        return None if cell != cell else cell
