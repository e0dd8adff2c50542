"""Reads a file's bytes, whether or not it is compressed."""

import bz2
import contextlib
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from gazecue.engine.errors import InputError

# Unlike the modules' own `open`, these give all that a cut file still holds.
_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    ".gz": lambda: zlib.decompressobj(wbits=47),
    ".xdfz": lambda: zlib.decompressobj(wbits=47),  # gzip from pyxdf's users, zlib from MATLAB's
    ".bz2": bz2.BZ2Decompressor,
    ".xz": lzma.LZMADecompressor,
}
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_GZIP_MAGIC = b"\x1f\x8b"
_PACKED_BYTES = 1 << 18


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]


def inner_name(path: Path) -> Path:
    """The path that the file would have if it were not compressed."""
    if path.suffix.lower() == ".zip":  # Windows makes log.zip of log.csv
        with contextlib.suppress(OSError, ValueError, zipfile.BadZipFile):
            with zipfile.ZipFile(path) as archive:
                (name,) = _members(archive)
            if not path.stem.lower().endswith(Path(name).suffix.lower()):
                return path.with_suffix(Path(name).suffix)
    return path.with_suffix("") if path.suffix.lower() in PACKED_SUFFIXES else path


def _unzipped(path: Path, size: int) -> Iterator[bytes]:
    with zipfile.ZipFile(path) as archive:
        if len(names := _members(archive)) != 1:
            raise InputError(f"{path} holds {len(names)} files; unpack it, and give the folder")
        with archive.open(names[0]) as file:
            yield from iter(lambda: file.read(size), b"")


def _decompressed(file: BinaryIO, kind: str) -> Iterator[bytes]:
    decompressor = _DECOMPRESSORS[kind]()
    while packed := file.read(_PACKED_BYTES):
        while packed:
            if decompressor.eof:  # a log that was appended to has several members
                if not (packed := packed.lstrip(b"\0")):
                    break
                decompressor = _DECOMPRESSORS[kind]()
            yield decompressor.decompress(packed)
            packed = decompressor.unused_data


def read_pieces(path: Path, size: int = 1 << 22) -> Iterator[bytes]:
    """The file's content in order. Pieces have about this size; -1 asks for as few as can be."""
    with path.open("rb", buffering=0) as file:  # a buffer would copy a long log twice
        opening = file.read(4)
        file.seek(0)
        kind = ".gz" if opening.startswith(_GZIP_MAGIC) else path.suffix.lower()
        try:
            if kind == ".zip":
                yield from _unzipped(path, size)
            elif kind not in _DECOMPRESSORS or opening == b"XDF:":
                yield from iter(lambda: file.read(size), b"")
            else:
                yield from _decompressed(file, kind)
        except (zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError, RuntimeError) as error:
            raise InputError(f"{path} cannot be decompressed: {error}") from None


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """The file's content, or its first `limit` bytes."""
    pieces, length = [], 0
    for piece in read_pieces(path, limit or -1):
        pieces.append(piece)
        length += len(piece)
        if limit and length >= limit:
            break
    return b"".join(pieces)[:limit]
