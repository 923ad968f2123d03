"""Parameters and printing that several commands share."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from cyclopts import Parameter

FLAT = Parameter(name="*")
"""Makes each field of an options class an option of the command."""

Out = Annotated[
    str, Parameter(alias="-o", allow_leading_hyphen=True, metavar="PATH", help="Where to write.")
]
Force = Annotated[bool, Parameter(help="Replace a result that was made another way.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON instead of a table.")]


def print_json(value: Any) -> None:
    json.dump(value, sys.stdout, ensure_ascii=False)
    print()


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, with numbers to the right."""
    from rich.cells import cell_len

    values = list(rows)
    lines = [[show(value) for value in row] for row in ([header] if header else []) + values]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [all(isinstance(v, int | float | None) for v in c) for c in zip(*values, strict=True)]
    for line in lines:
        cells = []
        for column, cell in enumerate(line):
            padding = " " * (widths[column] - cell_len(cell))
            cells.append(padding + cell if numeric and numeric[column] else cell + padding)
        print("  ".join(cells).rstrip())


def show(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "-" if value is None else str(value)
