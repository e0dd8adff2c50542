"""Reads CSV and similar tables, as spreadsheets and Unity scripts write them."""

import contextlib
import csv
import functools
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from gazecue.engine.errors import InputError
from gazecue.engine.streams.channels import folded
from gazecue.recordings.formats.cells import NO_VALUE, Table
from gazecue.recordings.formats.compressed import read_bytes
from gazecue.recordings.formats.text import decode

_SEPARATORS = ",;\t|"
_OPENING_LINES = 60  # a title above the header is shorter than this
_OPENING_BYTES = 1 << 16
_SAMPLE_PIECES, _PIECE_LENGTH = 64, 8192
_SUMMARY_LABELS = ("total", "sum", "mean", "average")  # a row that a spreadsheet user adds below
_LABEL = re.compile(r"\s*(?:[^\W\d]|#)")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+(e[-+]?\d+)?\s*", re.IGNORECASE)


def _quote_vectors(text: str, separator: str) -> str:
    """Quote each (x, y, z), which Unity writes bare even if it holds the separator."""
    if "(" not in text:
        return text
    number = r"[-+\d.,; eENaInfity]"
    bare = rf"\((?=[^()\n]*{re.escape(separator)})[-+\dN ]{number}*\)"
    if not re.search(bare, text):
        return text
    return re.sub(
        rf'"[^"]*"|({bare})', lambda found: f'"{found[1]}"' if found[1] else found[0], text
    )


def _cells(line: str, separator: str) -> list[str]:
    line = _quote_vectors(line[:100_000].rstrip("\r"), separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _labels(cells: list[str]) -> set[str]:
    """The cells that could be column labels, folded."""
    words = set(map(folded, filter(_LABEL.match, cells))) - {"true", "false"}
    return {word for word in words if not re.match(NO_VALUE, word)}


def _find_header(lines: list[str], required: Sequence[str]) -> tuple[int, str]:
    """The header's line and the separator: most required labels, then most with cells below."""
    wanted, scores = set(map(folded, required)), {}
    opening = "".join(lines)
    for separator in [_SEPARATORS[0], *(each for each in _SEPARATORS[1:] if each in opening)]:
        rows = [(i, _cells(line, separator)) for i, line in enumerate(lines) if line.strip()]
        for place, (index, cells) in enumerate(rows):
            labels = _labels(cells)
            width = max(
                (len(below) for _, below in rows[place + 1 : place + 4]), default=len(cells)
            )
            # With no header at all, the right separator is the one that leaves only numbers.
            is_clean = len(cells) > 1 and all(map(_NUMBER.fullmatch, filter(None, cells)))
            scores[index, separator] = (
                len(wanted & labels),
                min(len(labels), width) if len(cells) > 1 else 0,
                -abs(len(cells) - width),
                len(labels),
                is_clean,
                len(cells) > 1,
                -index,
            )
    return max(scores, key=scores.__getitem__, default=(0, ","))


def _unique(labels: list[str]) -> list[str]:
    """Labels made distinct, by a mark on those that are empty or repeated."""
    seen: Counter[str] = Counter()
    names = []
    for index, label in enumerate(labels):
        seen[folded(label)] += 1
        names.append(label if label and seen[folded(label)] == 1 else f"{label} #{index}#")
    return names


def as_written(name: str) -> str:
    """A column's label without the mark that tells repeated and empty ones apart."""
    return re.sub(r" #\d+#$", "", name)


class TableText:
    """A table whose header has been found, and whose cells are parsed when they are asked for.

    With `may_be_cut`, an unfinished last line is left out. `limit` reads only so many bytes.
    """

    def __init__(
        self,
        path: Path,
        required: Sequence[str] = (),
        may_be_cut: bool = False,
        limit: int | None = None,
    ) -> None:
        content = read_bytes(path, limit)
        if is_part := len(content) == limit:  # cut between characters, of one byte or of two
            content = content[: content.rfind(b"\n") // 2 * 2] or content
        if not content.isascii():  # polars parses bytes, as UTF-8
            content = decode(content, path).encode()
        content = content[: content.rfind(b"\n") + 1] or content if is_part else content
        if re.search(rb"\r[^\n]", content[:_OPENING_BYTES]):
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        first_lines = [*itertools.islice(io.BytesIO(content), _OPENING_LINES)]
        opening = decode(b"".join(first_lines), path)
        if not opening.strip():
            raise InputError(f"{path} is empty")
        if re.match(r'\s*(\[\s*)?\{\s*"', opening):
            raise InputError(f"{path} is JSON; gazecue reads XDF, and tables such as CSV")
        lines = opening.split("\n", _OPENING_LINES)[:_OPENING_LINES]
        header, self.separator = _find_header(lines, required)
        labels = [label.strip() for label in _cells(lines[header], self.separator)]
        if not _labels(labels):
            labels, header = [""] * len(labels), header - 1
        self.path, self._labels, self._header = path, labels, header
        self._names = _unique([*labels, ""])  # one spare column shows rows that are too long
        self._content, self._cut_line = content, None
        self._start = sum(map(len, first_lines[: header + 1]))
        end = max(self._start, content.rfind(b"\n") + 1)
        last = content[end:].decode()
        cells = _cells(last, self.separator)
        is_short = len(cells) < len(labels) or last.count("(") > last.count(")")
        if may_be_cut and last.strip() and is_short:
            self._content, self._cut_line = content[:end], content.count(b"\n") + 1

    def whole(self) -> Table:
        """Every cell, as text."""
        return self._parsed(self._body(), self._names[:-1])

    @functools.cached_property
    def sample(self) -> Table:
        """Runs of rows from all over the table, which show what each column holds."""
        content, end = self._content, len(self._content)
        if (stride := (end - self._start) // _SAMPLE_PIECES) > 2 * _PIECE_LENGTH:
            starts = (content.find(b"\n", at - 1) + 1 for at in range(self._start, end, stride))
            pieces = [
                content[at : content.rfind(b"\n", at, at + _PIECE_LENGTH) + 1] for at in starts
            ]
            with contextlib.suppress(InputError):  # the whole table gives the right line
                body = _quote_vectors(b"".join(pieces).decode(), self.separator)
                return self._parsed((body.encode(), 0), self._names[:-1])
        return self.whole()

    def columns(self, numeric: Collection[str], text: Collection[str]) -> Table:
        """Only these columns of `sample`. `numeric` ones come as numbers where that is quick."""
        sample, wanted = self.sample, {*numeric, *text}
        vectors = {name.rpartition(".")[0] for name in wanted - {*self._names}}
        names = [name for name in self._names if name in wanted | vectors]
        has_commas = self.separator != "," and sample.has_decimal_commas()
        types, nulls = {}, {}
        for name in {*numeric} & {*names} - {*text}:
            words = sample.cells[name].drop_nulls()
            if not words.cast(pl.Float64, strict=False).is_finite().fill_null(False).all():
                words = sample.words(name)
                for spelling in sample.cells[name].filter(words.is_null()).drop_nulls().head(1):
                    nulls[name] = spelling
                words = (
                    words.drop_nulls().str.replace(",", ".") if has_commas else words.drop_nulls()
                )
                if words.cast(pl.Float64, strict=False).has_nulls():
                    continue
            # Only an integer holds all the digits of a stamp in nanoseconds.
            is_long = len(words) and words[0].isdecimal() and words.str.contains(r"^\d{7,}$").all()
            types[name] = pl.Int64 if is_long else pl.Float64
        body = self._body()
        try:
            table = self._parsed(body, names, types, has_commas, nulls)
        except InputError:  # some cell is no plain number, which `Table.numbers` deals with
            table = self._parsed(body, names)
        if vectors:
            table.split_vectors()
        return table

    def _body(self) -> tuple[bytes, int]:
        """The rows as UTF-8, and the number of lines before them."""
        if self._content.find(b"(", self._start) < 0:  # a copy takes as long as parsing does
            return self._content, self._header + 1
        return _quote_vectors(self._content[self._start :].decode(), self.separator).encode(), 0

    def _parsed(
        self,
        body: tuple[bytes, int],
        names: list[str],
        types: dict[str, Any] | None = None,
        decimal_comma: bool = False,
        nulls: dict[str, str] | None = None,
    ) -> Table:
        path, separator, spare = self.path, self.separator, self._names[-1]
        try:
            cells = (
                pl.scan_csv(
                    body[0],
                    skip_lines=body[1],
                    missing_columns="insert",
                    raise_if_empty=False,
                    has_header=False,
                    separator=separator,
                    schema=dict.fromkeys(self._names, pl.String) | (types or {}),
                    truncate_ragged_lines=True,
                    decimal_comma=decimal_comma,
                    null_values=nulls or None,
                )
                .select(pl.nth([self._names.index(name) for name in (*names, spare)]))
                .with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
                .collect()
            )
        except pl.exceptions.PolarsError as error:
            reason = str(error).splitlines()[0][:120]
            raise InputError(
                f"{path} is not a table; is a quotation mark unclosed? ({reason})"
            ) from None
        # Files that were joined, or a log that was appended to, repeat the header.
        labels = [as_written(name) for name in names]
        same = [pl.nth(i).eq_missing(label) for i, label in enumerate(labels) if label]
        is_header = pl.all_horizontal(same[:4] if same and not types else False)
        kept = cells.select(pl.any_horizontal(pl.all().is_not_null()) & ~is_header).to_series()
        lines = kept.arg_true() + (self._header + 2)
        cells = cells if kept.all() else cells.filter(kept)
        table = Table(path, cells, lines, separator, self._cut_line)
        if (too_long := cells[spare].is_not_null()).any():
            hint = "; decimal commas need another separator, such as ;" if separator == "," else ""
            raise InputError(
                f"{path}, line {lines[too_long.arg_true()[0]]}: there are more cells than the "
                f"header's {len(self._labels)}{hint}"
            )
        table.cells = cells.drop(spare)
        for last_row in table.cells.tail(1).rows():
            if None in last_row and str(last_row[0]).lower().rstrip(":") in _SUMMARY_LABELS:
                table.cells, table.lines = table.cells[:-1], table.lines[:-1]
        return table


def read_cells(path: Path, required: Sequence[str] = (), may_be_cut: bool = False) -> Table:
    """Read a table as text. With `may_be_cut`, an unfinished last line is left out."""
    return TableText(path, required, may_be_cut).whole()


def read_table(
    path: Path | str, required: Sequence[str], numeric: Sequence[str] = ()
) -> pl.DataFrame:
    """A table whose `numeric` columns, where present, are floats; all others are text.

    The columns named here take these spellings, whatever their letter case in the file.
    """
    table = read_cells(Path(path), required)
    spelling = {folded(name): name for name in (*required, *numeric)}
    for label in table.cells.columns:
        if as_written(label) != label and (name := spelling.get(folded(as_written(label)))):
            raise InputError(f"{path} has two columns named {name}")
    table.cells = table.cells.rename(lambda label: spelling.get(folded(label), label))
    if missing := [name for name in required if name not in table.cells.columns]:
        raise InputError(
            f"{path} lacks the column(s) {', '.join(missing)}; "
            f"it has {', '.join(table.cells.columns)[:600]}"
        )
    return table.cells.with_columns(table.numbers(n) for n in numeric if n in table.cells.columns)
