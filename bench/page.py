"""Prints headings and tables, for a terminal or as Markdown. Rows appear as they are measured."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from runner import BenchError

Figures = TypeVar("Figures")
NAME_WIDTH = 26
CELL_WIDTH = 9


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{three_digits(seconds / size)} {unit}"
    return f"{three_digits(seconds * 1e6)} µs"


def ratio(value: float) -> str:
    return f"{three_digits(value)}\N{MULTIPLICATION SIGN}"


def three_digits(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


@dataclass
class Page:
    markdown: bool
    failures: list[str] = field(default_factory=list)
    columns: Sequence[str] = ()

    def heading(self, text: str) -> None:
        self.say(f"### {text}" if self.markdown else f"{text}\n{'-' * len(text)}")

    def say(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def table(self, *columns: str) -> None:
        """Start a table, whose first column names the rows."""
        self.columns = columns
        print()
        self.row(*columns)
        if self.markdown:
            self.row("---", *["---:"] * (len(columns) - 1))

    def row(self, name: str, *cells: str) -> None:
        cells += ("",) * (len(self.columns) - 1 - len(cells))
        if self.markdown:
            line = f"| {' | '.join((name, *cells))} |"
        else:
            widths = (max(len(column), CELL_WIDTH) + 2 for column in self.columns[1:])
            line = name.ljust(NAME_WIDTH) + "".join(map(str.rjust, cells, widths))
        print(line.rstrip(), flush=True)

    def rows(
        self, names: Iterable[str], measure: Callable[[str], Figures], cells: Callable[[Figures], Iterable[str]]
    ) -> dict[str, Figures]:
        """Measure and print a row for each name. One that fails is noted and left out, and the rest go on."""
        measured = {}
        for name in names:
            try:
                measured[name] = measure(name)
            except BenchError as error:
                self.failures.append(f"{name}: {error}")
                self.row(name, "failed")
            else:
                self.row(name, *cells(measured[name]))
        return measured
