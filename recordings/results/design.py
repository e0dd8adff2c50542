"""A study's design, as the researcher gives it: groups of objects, conditions and participants."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from gazecue.engine.errors import InputError
from gazecue.engine.fields import PathLike
from gazecue.engine.streams.channels import folded
from gazecue.recordings.reading.names import recording_name

_FIELD = re.compile(r"\{(\w+)\}|(\*)")
_UNKNOWN = ("n/a", "na", "#n/a", "nan")
_DECIMAL_COMMA = re.compile(r"\A(-?\d+),(\d{1,2}|\d{4,})\Z")  # three digits may be thousands
_ID_COLUMNS = ("subject", "participant_id", "participant", "subject_id", "id")


class Design(msgspec.Struct, frozen=True, kw_only=True):
    """What the summaries go by. The results keep a copy."""

    groups: dict[str, list[str]] = {}  # each group's objects, with * and ? as wildcards
    by: list[str] = []  # what tells conditions apart; by default `condition` and the names' fields
    names: str | None = None  # how files are named, as in "{subject}-{room}"
    participants: str | None = None  # the table's path

    @classmethod
    def of(
        cls,
        groups: Mapping[str, Sequence[str]] | None = None,
        by: Sequence[str] | None = None,
        names: str | None = None,
        participants: PathLike | None = None,
    ) -> "Design":
        """From a user's arguments, in which one name may stand for a list."""
        return cls(
            groups={name: _listed(members) for name, members in (groups or {}).items()},
            by=_listed(by or ()),
            names=names,
            participants=os.fspath(participants) if participants else None,
        )

    @property
    def name_fields(self) -> list[str]:
        return [field for field, _ in _FIELD.findall(self.names or "") if field]


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def read_groups(options: Iterable[str]) -> dict[str, list[str]]:
    """Groups as the command line gives them.

    >>> read_groups(["food=sushi, cookie*"])
    {'food': ['sushi', 'cookie*']}
    """
    groups: dict[str, list[str]] = {}
    for option in options:
        name, _, listed = option.partition("=")
        members = [member.strip() for member in listed.split(",") if member.strip()]
        if not name.strip() or not members:
            raise InputError(f"--group {option!r} must be NAME=OBJECT,OBJECT, as in food=cup,pie*")
        groups.setdefault(name.strip(), []).extend(members)
    return groups


def fields_in_name(design: Design, path: Path) -> dict[str, str]:
    """What a recording's name says. With slashes, the pattern takes in its folders.

    >>> fields_in_name(Design(names="{day}/{subject}_*"), Path("mon/p1_x.xdf"))
    {'day': 'mon', 'subject': 'p1'}
    """
    if design.names is None:
        return {}
    fields, pattern = design.name_fields, design.names.replace("\\", "/")
    if not fields or len(set(fields)) < len(fields):
        raise InputError(f"--names {pattern!r} needs fields, each once, as in {{subject}}-{{room}}")
    literals = _FIELD.split(pattern.removesuffix(path.suffix))[::3]
    wildcards = ["([^/]+?)" if field else "[^/]*?" for field, _ in _FIELD.findall(pattern)]
    expression = "".join(re.escape(a) + b for a, b in zip(literals, [*wildcards, ""], strict=True))
    name = "/".join(
        [*path.absolute().parent.parts, recording_name(path)][-1 - pattern.count("/") :]
    )
    if not (match := re.fullmatch(expression, name, re.IGNORECASE)):
        raise InputError(f"{path}: its name {name!r} does not fit --names {pattern!r}")
    return dict(zip(fields, match.groups(), strict=True))


class Participants:
    """A table with a row for each subject, whose other columns are their attributes."""

    def __init__(self, path: Path) -> None:
        from gazecue.recordings.formats.delimited import as_written, read_cells  # polars is slow

        table = read_cells(path, _ID_COLUMNS)
        labels = {folded(label): label for label in table.cells.columns}
        key = next((labels[folded(name)] for name in _ID_COLUMNS if folded(name) in labels), None)
        if key is None:
            listed = ", ".join(map(as_written, table.cells.columns))[:300]
            raise InputError(
                f"{path} needs a column `subject` or `participant_id`; it has {listed}"
            )
        names = {}
        for label in table.cells.columns:
            if as_written(label) not in ("", label):
                raise InputError(f"{path} has two columns named {as_written(label)}")
            if as_written(label) and label != key:
                names[label] = "_".join(label.casefold().split())
        self.path = path
        self._rows: dict[str, dict[str, str]] = {}
        spellings: dict[tuple[str, str], str] = {}  # "Old" and "old" are one group, not two
        for row, line in zip(table.cells.iter_rows(named=True), table.lines, strict=True):
            if row[key] is None:
                raise InputError(f"{path}, line {line}: {key} is empty")
            if row[key] in self._rows:
                raise InputError(f"{path}, line {line}: {row[key]!r} is listed twice")
            self._rows[row[key]] = {
                name: spellings.setdefault(
                    (name, _plain(value)), _DECIMAL_COMMA.sub(r"\1.\2", value)
                )
                for label, name in names.items()
                if (value := row[label]) and _plain(value) not in _UNKNOWN
            }

    def attributes_of(self, subject: str) -> Mapping[str, str] | None:
        """The subject's row, or the only one that a spreadsheet or BIDS would spell that way."""
        if subject in self._rows:
            return self._rows[subject]
        alike = [row for id, row in self._rows.items() if _plain_id(id) == _plain_id(subject)]
        return alike[0] if len(alike) == 1 else None


def _plain(text: str) -> str:
    """The text without what people and spreadsheets vary."""
    return re.sub(r"(?<=\d)[.,]0$", "", unicodedata.normalize("NFKC", text).strip().casefold())


def _plain_id(id: str) -> str:
    return _plain(id).removeprefix("sub-").lstrip("0")


def find_factor(name: str, columns: Sequence[str], prefixes: Sequence[str]) -> str | None:
    """The column that a user's short name means, such as `subject_age` for "Age"."""
    spelling = {folded(column): column for column in columns}
    found = (spelling.get(folded(prefix + name)) for prefix in ("", *prefixes))
    return next(filter(None, found), None)
