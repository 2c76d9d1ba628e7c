"""CSV files, read as spreadsheets save them and written so that they are safe to open."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lost_cities_engine import InputError

_MAX_BYTES = 2**20
_SEPARATORS = ",;\t|"
_NAME_HEADER = re.compile(r"((team|bot|entrant)s?[ _-]?)?(names?)?", re.IGNORECASE)
# Where a spreadsheet would see a formula begin, even one that splits rows at another separator.
_CELL_START, _FORMULA = r"(^|[;\t\r\n])", r'(?=[\s"]*[=+\-@＝＋－＠])'
_guard = partial(re.compile(_CELL_START + _FORMULA).sub, r"\1'")
_unguard = partial(re.compile(f"{_CELL_START}'{_FORMULA}").sub, r"\1")


class Team(NamedTuple):
    line: int
    name: str
    cells: list[str]  # its whole row


class Roster(NamedTuple):
    headers: list[str]
    teams: list[Team]


def read_text(path: Path) -> str:
    """A small file that somebody wrote, with its lines ending in a newline."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)")
    if len(text) > _MAX_BYTES:
        raise InputError(f"{path} is too large: the limit is {_MAX_BYTES >> 20} MiB")
    return text


def tidy(text: str) -> str:
    """The same name, however it was typed or pasted."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def read_roster(path: Path) -> Roster:
    """The rows below the first header that has a column of names."""
    text = read_text(path)
    try:
        (line, headers), *rows = _from_header(text)
        columns = [number for number, header in enumerate(headers) if _names_names(header)]
        if len(columns) > 1:
            first, second = (headers[number] for number in columns[:2])
            raise InputError(
                f"line {line}: both {first!r} and {second!r} could hold the teams' names; "
                "rename the one that does not"
            )
        return Roster(headers, _teams(headers, columns[0], rows))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def csv_bytes(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte order mark, for Excel, and an apostrophe before text that it would run."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_guard(cell) if isinstance(cell, str) else cell for cell in row]
        for row in (headers, *rows)
    )
    return text.getvalue().encode("utf-8-sig")


def _names_names(header: str) -> bool:
    return bool(header and _NAME_HEADER.fullmatch(header))


def _from_header(text: str) -> list[tuple[int, list[str]]]:
    """Rows that are not empty, by their first lines, with whichever separator finds a header."""
    tables, problem = [], "no column is headed name or team; add a header row"
    for separator in _SEPARATORS:
        rows, line = [], 1
        reader = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            for row in reader:
                rows.append((line, [tidy(_unguard(cell)) for cell in row]))
                line = reader.line_num + 1
        except csv.Error as error:
            if _header_positions(rows):
                problem = f"line {line}: a quoted cell is not closed properly ({error})"
            continue
        for at in _header_positions(rows)[:2]:
            tables.append([row for row in rows[at:] if any(row[1])])
    if not tables:
        raise InputError(problem)
    # A title such as "Teams" looks like a header too, but a narrower one.
    return max(tables, key=lambda rows: (sum(map(bool, rows[0][1])), -rows[0][0]))


def _header_positions(rows: list[tuple[int, list[str]]]) -> list[int]:
    return [at for at, (_, cells) in enumerate(rows) if any(map(_names_names, cells))]


def _teams(headers: list[str], column: int, rows: list[tuple[int, list[str]]]) -> list[Team]:
    teams: dict[str, Team] = {}
    for line, cells in rows:
        if any(cells[len(headers) :]):
            raise InputError(f"line {line}: it has more cells than the header; quote the name")
        cells = (cells + [""] * len(headers))[: len(headers)]
        if cells == headers or cells[0] == "```":  # left over from pasting
            continue
        if not (name := cells[column]):
            raise InputError(f"line {line}: it has no name in the column {headers[column]!r}")
        if _names_names(name) and len(headers) == 1:
            raise InputError(f"line {line}: {name!r} looks like a second header; keep only one")
        if twin := teams.get(name.casefold()):
            raise InputError(f"line {line}: {name[:80]!r} is on line {twin.line} too")
        teams[name.casefold()] = Team(line, name, cells)
    if not teams:
        raise InputError("there are no teams below the header")
    return list(teams.values())
