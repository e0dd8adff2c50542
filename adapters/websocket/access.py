"""Where the engine listens for WebSocket, and whom it serves."""

import hmac
import ipaddress
import os
import ssl
from collections.abc import Sequence
from urllib.parse import urlsplit

from gazecue.adapters.websocket.protocol import RefusedError
from gazecue.engine.endpoint import DEFAULT_LISTEN
from gazecue.engine.errors import InputError
from gazecue.engine.fields import PathLike

TOKEN_VARIABLE = "GAZECUE_TOKEN"
SHORTEST_TOKEN = 16


class Access:
    """The user's choices, checked: raises `InputError` for any that would expose people's gaze."""

    def __init__(
        self,
        address: str = DEFAULT_LISTEN,
        token: str | None = None,
        tls_cert: PathLike | None = None,
        tls_key: PathLike | None = None,
        origins: Sequence[str] = (),
        insecure: bool = False,
    ) -> None:
        self.host, self.port = _host_and_port(address)
        self.is_default = address == DEFAULT_LISTEN
        self._token = token or os.environ.get(TOKEN_VARIABLE)
        self._sites = set(map(_allowed_site, origins))
        self.tls = _tls_context(tls_cert, tls_key)
        if self._token and len(self._token) < SHORTEST_TOKEN:
            raise InputError(f"{TOKEN_VARIABLE} must have at least {SHORTEST_TOKEN} characters")
        if is_loopback(self.host):
            return
        if not self._token:
            raise InputError(
                f"anyone on the network could connect to {address}. Set {TOKEN_VARIABLE} to a "
                "secret that the app also sends, or stay on 127.0.0.1 and use `adb reverse`"
            )
        if not (self.tls or insecure):
            raise InputError(
                f"on {address}, people's gaze and the token would cross the network unencrypted. "
                "Pass --tls-cert and --tls-key, or --insecure"
            )

    def url(self, port: int) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'wss' if self.tls else 'ws'}://{host}:{port}"

    def check_origin(self, origin: str) -> None:
        """Any page that the user has open can reach this computer, so each must be from here."""
        site = _site(origin)
        if not site or not (is_loopback(site[1]) or site in self._sites):
            raise RefusedError(
                "origin",
                f"a page from {origin!r:.100} is not served; serve the page from localhost, "
                "or start the engine with --allow-origin",
            )

    def check_token(self, token: str | None) -> None:
        if self._token and not is_same_secret(token, self._token):
            raise RefusedError("token", f"the hello's token is not the engine's {TOKEN_VARIABLE}")


def is_same_secret(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(), secret.encode(errors="replace"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and "/" not in host and port.isascii() and port.isdigit() and int(port) < 65536):
        raise InputError(f"--listen takes an address like {DEFAULT_LISTEN} or off, not {address!r}")
    return "127.0.0.1" if host == "localhost" else host.strip("[]"), int(port)


def _site(origin: str) -> tuple[str, str, int] | None:
    """The scheme, host and port of a web origin."""
    try:
        parts = urlsplit(origin)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return None
    is_web = parts.scheme in ("http", "https")
    return (parts.scheme, parts.hostname, port) if is_web and parts.hostname else None


def _allowed_site(origin: str) -> tuple[str, str, int]:
    if "*" in origin or not (site := _site(origin)):
        raise InputError(f"--allow-origin takes one site like https://example.org, not {origin!r}")
    return site


def _tls_context(cert: PathLike | None, key: PathLike | None) -> ssl.SSLContext | None:
    if not cert:
        if key:
            raise InputError("--tls-key needs --tls-cert")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert, key, password="")  # never a prompt under the monitor
    except OSError as error:
        raise InputError(
            f"{cert} and {key or cert} must be a PEM certificate and its key, with no password "
            f"({error.strerror})"
        ) from None
    return context
