"""Reads a results folder."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from gazecue.engine.errors import InputError
from gazecue.engine.events import Event
from gazecue.engine.fields import PathLike
from gazecue.engine.wire import read_event
from gazecue.recordings.formats.spreadsheet import unguard_table
from gazecue.recordings.results.columns import LAYOUTS, SUMMARY_TABLES, column_type, file_of
from gazecue.recordings.results.folder import EVENTS, MANIFEST, VERSION, FileSummary, Manifest

if TYPE_CHECKING:
    import polars as pl

    from gazecue.recordings.results.summaries import Summaries

_WRITTEN_IF_ANY = ("periods", "guides", "pupil")


class Results:
    """What `analyze` wrote. Nothing is held in memory until it is asked for."""

    model: Any = None  # from `analyze`: the user's own model, as the last file left it

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        try:
            content = (self.folder / MANIFEST).read_bytes()
            self.manifest = msgspec.json.decode(content, type=Manifest)
        except (OSError, msgspec.MsgspecError) as error:
            raise InputError(f"{folder} does not hold results of `analyze`: {error}") from None
        if self.manifest.version > VERSION:
            raise InputError(f"{folder} holds results of a later gazecue; upgrade to open them")

    @property
    def failed(self) -> list[FileSummary]:
        return [file for file in self.manifest.files if file.error]

    @functools.cached_property
    def summaries(self) -> "Summaries":
        from gazecue.recordings.results.summaries import Summaries

        # It gets a reader of its own: a cycle would keep temporary results on disk.
        return Summaries(Results(self.folder).table, self.manifest.design)

    def events(self) -> Iterator[Event]:
        with (self.folder / EVENTS).open("rb") as lines:
            yield from map(read_event, lines)

    def has(self, name: str) -> bool:
        """Whether the folder holds this table's file."""
        is_ours = self.manifest.version > 1 or name not in (*_WRITTEN_IF_ANY, "samples")
        return is_ours and (self.folder / file_of(name)).exists()

    def table(self, name: str) -> "pl.DataFrame":
        """A table, by its file's stem. Names stay text."""
        import polars as pl

        if name not in LAYOUTS:
            raise InputError(f"there is no table {name!r}; there are {', '.join(LAYOUTS)}")
        if name in SUMMARY_TABLES:
            summary: pl.DataFrame = getattr(self.summaries, name)
            return summary
        path, fixed = self.folder / file_of(name), LAYOUTS[name].fixed
        if name == "samples":
            if not self.has(name):
                raise InputError(f"{self.folder} holds no samples; analyze with --samples")
            return pl.read_parquet(path, glob=False)
        if name in _WRITTEN_IF_ANY and not self.has(name):
            return pl.DataFrame(schema={column: column_type(name, column) for column in fixed})
        columns = pl.read_csv(path, n_rows=0, infer_schema=False, glob=False).columns
        schema = pl.Schema({column: column_type(name, column) for column in columns})
        table = unguard_table(pl.read_csv(path, schema=schema, glob=False))
        return _from_version_1(name, table) if self.manifest.version == 1 else table


def _from_version_1(name: str, table: "pl.DataFrame") -> "pl.DataFrame":
    """The table with today's columns: empty, unless what it does say settles them."""
    import polars as pl

    absent = [column for column in LAYOUTS[name].fixed if column not in table.columns]
    table = table.with_columns(pl.lit(None).cast(column_type(name, c)).alias(c) for c in absent)
    if "usable" in absent:
        reason = pl.when(pl.col("frozen") == 1).then(pl.lit("frozen"))
        table = table.with_columns(usable=1 - pl.col("frozen"), unusable_reason=reason)
    return table
