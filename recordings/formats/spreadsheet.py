"""Writes CSV that a spreadsheet opens without running a name as a formula."""

import functools
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    import polars as pl

Cell = str | int | float | bool | None

# A spreadsheet set to another separator starts a cell after a semicolon or tab, even in quotes.
_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=[\s"]*['=+\-@])"""
_NEEDS_GUARD = re.compile(_START + r"(?!-[0-9.]+\Z)" + _FORMULA)
_GUARD = re.compile(_START + "'" + _FORMULA)
_NEEDS_QUOTES = re.compile('[,"\r\n]')
_encode = msgspec.json.Encoder(enc_hook=lambda number: number.item()).encode  # numpy's too


@functools.lru_cache(maxsize=8192)
def guarded(text: str) -> str:
    """The text with an apostrophe before whatever could start a formula.

    >>> guarded("=1+1"), guarded("cup"), guarded("-3")
    ("'=1+1", 'cup', '-3')
    """
    return _NEEDS_GUARD.sub(r"\1'", text)


def unguarded(text: str) -> str:
    """The text as it was before `guarded`."""
    return _GUARD.sub(r"\1", text)


def unguard_table(table: "pl.DataFrame") -> "pl.DataFrame":
    """The table with its names as the app sent them."""
    for column in table.get_columns():
        if column.dtype.to_python() is str:
            marked = column.filter(column.str.contains("'", literal=True)).unique()
            if len(marked):
                table = table.with_columns(column.replace(marked, list(map(unguarded, marked))))
    return table.rename(unguarded)


@functools.lru_cache(maxsize=8192)
def _text_cell(text: str) -> bytes:
    text = guarded(text)
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="replace")


def _number_cells(numbers: Sequence[Cell]) -> list[bytes]:
    # JSON's encoder writes floats ten times as fast as Python does, and NaN as null.
    text = _encode(numbers)[1:-1]
    for letter, word, cell in (b"n", b"null", b""), (b"t", b"true", b"1"), (b"f", b"false", b"0"):
        if letter in text:  # far faster to find than the word
            text = text.replace(word, cell)
    return text.split(b",")


def _cells(column: Sequence[Cell]) -> Iterable[bytes]:
    kinds = set(map(type, column))
    if not any(issubclass(kind, str) for kind in kinds):
        return _number_cells(column)
    if kinds <= {str, type(None)}:
        written = {text: _text_cell(text or "") for text in set(column)}
        return map(written.__getitem__, column)
    return (_text_cell(c) if isinstance(c, str) else _number_cells([c])[0] for c in column)


def append_columns(path: Path, columns: Sequence[Sequence[Cell]]) -> None:
    """Add rows to a CSV file. Booleans become 1 or 0, and what is unknown an empty cell."""
    with path.open("ab") as file:
        if columns and columns[0]:
            lines = map(b",".join, zip(*map(_cells, columns), strict=True))
            file.write(b"\r\n".join(lines) + b"\r\n")


def append_rows(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    """As `append_columns`, from rows. The first is written apart, since it may be a header."""
    waiting, count = iter(rows), 1
    path.touch()
    while some := list(islice(waiting, count)):
        append_columns(path, list(zip(*some, strict=True)))
        count = 4096
