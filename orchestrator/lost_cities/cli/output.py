"""How commands print. Results go to stdout, all else to stderr, and users' text stays text."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import msgspec

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?\d[\d,.]*%?( ± [\d,.]+%?)?|-|")

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def printable(value: object) -> str:
    """As text, with any character that would steer a terminal spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(value))


def say(text: object = "") -> None:
    click.echo(printable(text))


def warn(text: object) -> None:
    # Not through click: a progress bar replaces sys.stderr to keep lines above itself.
    print(printable(text), file=sys.stderr)


def print_json(value: object) -> None:
    """Dicts, lists, dataclasses and msgspec structs."""
    click.echo(msgspec.json.format(msgspec.json.encode(value)).decode())


def console(*, stderr: bool = False) -> "Console":
    """A rich console that reads no markup in strings, and cuts nothing short in a pipe."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1_000
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Columns of numbers are aligned right, and None is shown as a dash."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    cells = [["-" if cell is None else printable(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        numbers = all(_NUMBER.fullmatch(row[index]) for row in cells)
        table.add_column(
            Text(printable(header)), justify="right" if numbers else "left", overflow="fold"
        )
    for row in cells:
        table.add_row(*map(Text, row))
    if title:
        say(title)
    console().print(table)


def plus_minus(value: float | None, error: float | None) -> str:
    """Such as "+3.2 ± 1.1"."""
    if value is None:
        return "-"
    return f"{value:+.1f}" if error is None else f"{value:+.1f} ± {error:.1f}"


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Yield `update(done, status="")`. The bar shows only on a terminal, and goes at the end."""
    if not sys.stderr.isatty():
        yield lambda done, status="": None
        return
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeElapsedColumn,
    )

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
    )
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task(printable(label), total=total, status="")
        yield lambda done, status="": bar.update(task, completed=done, status=printable(status))
