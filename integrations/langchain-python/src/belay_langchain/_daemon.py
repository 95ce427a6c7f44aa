"""Requests to the daemon, on its unix socket or at a URL."""

import contextlib
import http.client
import ipaddress
import json
import os
import socket
import subprocess
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]


class DaemonError(Exception):
    """The daemon could not be reached, or refused a request."""


class Line:
    """The connection of a request under way, which another thread may hang up."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self._hung_up = False

    def use(self, connected: socket.socket) -> None:
        self._socket = connected
        if self._hung_up:
            raise DaemonError("the run was cancelled")

    def hang_up(self) -> None:
        """Ends a held call, which then spends no approval."""
        self._hung_up = True
        if self._socket is not None:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)


class Daemon:
    """Where the daemon is. Each request has a connection of its own, so threads and forks share nothing."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._url, self._token, self._timeout = urlsplit(url), token.strip(), timeout
        self._socket_path = os.path.join(_state_dir(), "api.sock")
        if not (self._token.isascii() and self._token.isprintable()):
            raise ValueError("the Belay token is not one that `belay token create` printed")
        if not url:
            return
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError(f"{url!r} is not an http or https URL")
        if self._url.scheme == "http" and not _is_loopback(self._url.hostname):
            raise ValueError(f"{url} would send the token unencrypted; use https")
        if not self._token:
            raise ValueError("a Belay URL needs a token; `belay token create AGENT` makes one")

    @property
    def knows_process(self) -> bool:
        """Whether the daemon knows this program by its process, and not by a token."""
        return not self._token

    def post(self, path: str, body: Json, line: Line, wait: float = 0) -> Json:
        """Returns the reply to a request that the daemon may hold for `wait` seconds."""
        headers = {"Content-Type": "application/json"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            text = json.dumps(body, ensure_ascii=False, default=str).encode("utf-8", "backslashreplace")
            with contextlib.closing(self._connect()) as connection:
                line.use(connection.sock)
                connection.sock.settimeout(self._timeout + wait)
                connection.request("POST", self._url.path.rstrip("/") + path, text, headers)
                response = connection.getresponse()
                reply = json.load(response)
        except (TimeoutError, subprocess.TimeoutExpired) as error:
            raise DaemonError("the daemon does not answer; `belay shutdown` ends it") from error
        except (OSError, http.client.HTTPException, ValueError, TypeError) as error:
            raise DaemonError(str(error)) from error
        if not isinstance(reply, dict):
            raise DaemonError("the reply is not Belay's")
        if response.status != http.HTTPStatus.OK:
            raise DaemonError(reply.get("error", f"the daemon answered {response.status}"))
        return reply

    def _connect(self) -> http.client.HTTPConnection:
        secure = self._url.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        connection = kind(self._url.netloc or "localhost", timeout=self._timeout)
        if self._url.netloc:
            connection.connect()
            return connection
        try:
            connection.sock = self._dial()
        except OSError:
            self._socket_path = self._start()
            connection.sock = self._dial()
        return connection

    def _dial(self) -> socket.socket:
        with contextlib.ExitStack() as on_failure:
            unix = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            unix.settimeout(self._timeout)
            unix.connect(self._socket_path)
            on_failure.pop_all()
        return unix

    def _start(self) -> str:
        """Has `belay` start the daemon, and returns the path of its socket."""
        command = ["belay", "status", "--json", "--since", "1s"]
        try:
            ran = subprocess.run(command, capture_output=True, text=True, timeout=self._timeout, check=False)
        except FileNotFoundError as error:
            raise DaemonError("the daemon is not running, and `belay` is not on PATH") from error
        if ran.returncode != 0:
            raise DaemonError(ran.stderr.strip())
        return str(json.loads(ran.stdout)["daemon"].get("socket"))


def _state_dir() -> str:
    state = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        state = os.path.expanduser("~/.local/state")
    return os.environ.get("BELAY_HOME") or os.path.join(state, "belay")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
