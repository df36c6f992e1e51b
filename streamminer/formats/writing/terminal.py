"""What the terminal's tables share. Cells are always `Text`, so that no name is read as markup."""

import io
from collections.abc import Mapping, Sequence
from typing import IO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

Columns = Mapping[str, Sequence[str | Text]]


def figures_table(figures: Columns, last: str, cells: Sequence[RenderableType]) -> Table:
    """Columns of figures, which are never cut short, then one that takes the room that is left."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for heading in figures:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    table.add_column(Text(last), overflow="fold")
    for *row, cell in zip(*figures.values(), cells, strict=True):
        table.add_row(
            *(Text(figure) if isinstance(figure, str) else figure for figure in row), cell
        )
    return table


def print_to(file: IO[bytes], renderable: RenderableType) -> None:
    """In colour if the file is a terminal."""
    text = io.StringIO()
    Console(file=text, force_terminal=file.isatty(), force_jupyter=False).print(renderable)
    file.write("".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines()).encode())
