"""Loads liblsl so that it looks on this computer only, unless the user says otherwise."""

import contextlib
import ctypes
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType

from gazecue.adapters.system import LIBRARY_ADVICE, allow_more_files
from gazecue.engine.errors import InputError

_HOST = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,251}[A-Za-z0-9])?")
_CHOICES = {
    ("multicast", "ResolveScope"): ["machine", "link", "site", "organization", "global"],
    ("ports", "IPv6"): ["disable", "disabled", "allow", "allowed", "force", "forced"],
}
_log: list[str] = []  # what liblsl said of its configuration, once it has read one


def own_configuration() -> Path | None:
    """The user's LSL configuration: the first of the places where liblsl looks."""
    named = os.environ.get("LSLAPICFG")
    if named and not Path(named).is_file():
        # liblsl would fall back to its defaults, which ask the whole network.
        raise InputError(f"LSLAPICFG names {named}, which is not a file")
    home = os.environ.get("HOME") or os.path.expanduser("~")  # noqa: PTH111 - on Windows too
    places = [named, "lsl_api.cfg", f"{home}/lsl_api/lsl_api.cfg", "/etc/lsl_api/lsl_api.cfg"]
    paths = (Path(place) for place in places if place)
    return next((path for path in paths if path.is_file()), None)


def check_readable(path: Path) -> None:
    """Refuse a flawed configuration: liblsl would drop all of it and ask the whole network."""
    section, seen = "", set()
    for number, line in enumerate(path.read_bytes().decode("latin-1").split("\n"), 1):
        key, _, value = (part.strip() for part in line.partition("="))
        if line.startswith("[") and "]" in line:
            section = line[1 : line.index("]")]
        elif line.strip() and not line.startswith(";"):
            flaw = None
            if not (key and value and key.isascii()) or line.startswith("["):
                flaw = "is no [section], key = value or ; comment, in text with no byte-order mark"
            elif (section, key) in seen:
                flaw = f"gives {key} a second time"
            elif value not in _CHOICES.get((section, key), [value]):
                flaw = f"must give {key} one of {', '.join(_CHOICES[section, key])}"
            if flaw:
                raise InputError(f"{path}: line {number} {flaw}; LSL would ignore the whole file")
            seen.add((section, key))


def configuration(peers: Sequence[str] = (), network: bool = False) -> str:
    """liblsl's settings for this computer, these peers and, if asked, the local network."""
    for peer in peers:
        if not _HOST.fullmatch(peer):
            raise InputError(f"--peer takes a host name or an IPv4 address, not {peer!r}")
    sections = {
        # Without these two, liblsl finds only some of several streams on one computer.
        "ports": "IPv6 = disable\nPortRange = 128",
        "multicast": f"ResolveScope = {'site' if network else 'machine'}",
        "lab": f"KnownPeers = {{{', '.join(['127.0.0.1', *peers])}}}",
        "log": "level = -3",
    }
    if not (peers or network):  # or outlets would answer the whole network's queries
        sections["multicast"] += "\nListenAddress = 127.0.0.1"
    return "".join(f"[{name}]\n{body}\n" for name, body in sections.items())


def scope(peers: Sequence[str] = (), network: bool = False) -> str:
    """Where streams are looked for, in words."""
    if own := own_configuration():
        return f"where {own} says to look"
    return "on the local network" if network else " or ".join(["on this computer", *peers])


def load_lsl(peers: Sequence[str] = (), network: bool = False) -> ModuleType:
    """pylsl, configured. liblsl reads its configuration once, so the first call decides."""
    own = own_configuration()
    if own and (peers or network):
        raise InputError(
            f"{own} already says where LSL looks for streams; set KnownPeers or ResolveScope "
            "there, in place of --peer and --network"
        )
    if own:
        check_readable(own)
    content = configuration(peers, network)
    try:
        import pylsl
    except (ImportError, RuntimeError, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"the LSL library did not load ({cause}). {LIBRARY_ADVICE}") from None
    if not _log:
        _log.append(_configure(pylsl, own, content))
    if "default config" in _log[0]:
        cause = (
            found[1] if (found := re.search(r"ERR\| (Error .*)", _log[0])) else "it gives no reason"
        )
        raise InputError(
            f"LSL ignores {own or 'its configuration'} ({cause}), and would ask the whole network. "
            "Its addresses must be numbers, and its log level from -3 to 9"
        )
    allow_more_files()
    library: ModuleType = pylsl
    return library


def clock_of(lsl: ModuleType) -> Callable[[], float]:
    """LSL's clock. pylsl's own call lets go of the interpreter, and may wait to get it back."""
    return ctypes.PYFUNCTYPE(ctypes.c_double)(("lsl_local_clock", lsl.lib.lib))


def _configure(pylsl: ModuleType, own: Path | None, content: str) -> str:
    """Have liblsl read its configuration now. Only its log tells whether that worked."""
    named = os.environ.get("LSLAPICFG")
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+b") as log:
        if not own and hasattr(pylsl.lib.lib, "lsl_set_config_content"):
            pylsl.set_config_content(content)
        elif not own:  # before liblsl 1.17.7
            Path(folder, "lsl_api.cfg").write_text(content)
            os.environ["LSLAPICFG"] = str(Path(folder, "lsl_api.cfg"))
        try:
            with _errors_to(log.fileno()):
                pylsl.protocol_version()
        finally:
            if not named:
                os.environ.pop("LSLAPICFG", None)
        log.seek(0)
        return log.read().decode(errors="replace")


@contextlib.contextmanager
def _errors_to(descriptor: int) -> Iterator[None]:
    try:
        before = os.dup(2)
    except OSError:  # a windowed program has no standard error
        yield
        return
    os.dup2(descriptor, 2)
    try:
        yield
    finally:
        os.dup2(before, 2)
        os.close(before)
