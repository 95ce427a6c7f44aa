"""What an agent tells the daemon, and what the daemon answers."""

import asyncio
import contextvars
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypedDict, TypeVar

from ._daemon import Daemon, DaemonError, Json, Line
from ._strings import map_strings, strings_in

log = logging.getLogger("belay")

P = ParamSpec("P")
T = TypeVar("T")

MAX_HOLD = 3600


class Options(TypedDict, total=False):
    """The settings of the middleware and of `guard`. None is required."""

    agent: str
    """The name that trust is kept under. The default is langchain/PROJECT; a token decides for itself."""
    dir: str | os.PathLike[str]
    """Where the agent's tools work. The default is the current directory."""
    hold: float
    """Seconds that an ask waits for `belay approve`. The default is 300."""
    owner: bool
    """Whether the user is Belay's owner, whose words lift stops and orders. With a token, never."""
    url: str
    """The daemon's address. The default is BELAY_URL, or else the local socket."""
    token: str
    """From `belay token create`. The default is BELAY_TOKEN."""
    timeout: float
    """Seconds after which a silent daemon refuses the call. The default is 20."""


class Refused(Exception):
    """Belay did not let a call run or a result through. The text says why, and what to do instead."""

    def __init__(self, explanation: str, verdict: Json | None = None) -> None:
        super().__init__(explanation)
        self.verdict: Json = verdict or {"verdict": "deny"}


class Host:
    """This program, as the daemon knows it."""

    def __init__(self, options: Options) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"Belay has no option {min(unknown)!r}")
        self.options = options
        self.hold = options.get("hold", 300)
        if not 0 <= self.hold <= MAX_HOLD:
            raise ValueError(f"hold must be from 0 to {MAX_HOLD} seconds")
        url = options.get("url", os.environ.get("BELAY_URL", ""))
        token = options.get("token", os.environ.get("BELAY_TOKEN", ""))
        self.daemon = Daemon(url, token, options.get("timeout", 20))
        self._guarded_pid = 0

    def be_guarded(self, caller: Json, line: Line) -> None:
        """Keeps the processes that tools start from passing for the owner."""
        if self.daemon.knows_process and self._guarded_pid != os.getpid():
            self.daemon.post("/v1/guard", caller, line)
            self._guarded_pid = os.getpid()


class Conversation:
    """One step of a session. Its methods raise Refused when the daemon cannot be asked."""

    def __init__(self, host: Host, session: str) -> None:
        self._host, self._line = host, Line()
        self._caller: Json = {
            "host": "langchain",
            "agent": host.options.get("agent", ""),
            "session": session,
            "dir": os.path.abspath(host.options.get("dir", ".")),
        }

    def prompt(self, text: str, *, from_person: bool) -> str:
        """Reports the user's request, and returns what the agent should be told."""
        body = {"text": text, "from_person": from_person, "from_user": True}
        return self._advice(self._post("/v1/prompt", body, "the request could not be recorded"))

    def judge(self, call: Json) -> str:
        """Raises Refused unless the call may run, and returns what the agent should be told."""
        failure, hold = "the call could not be judged", self._host.hold
        verdict = self._post("/v1/judge", call | self._environment(), failure)
        if verdict.get("verdict") == "ask" and hold > 0:
            log.warning("%s\nWaiting for: belay approve %s", verdict["explanation"], verdict["id"])
            again = call | self._environment() | {"hold": hold, "again": True}
            verdict = self._post("/v1/judge", again, failure, wait=hold)
        explanation = verdict.get("explanation", "")
        if verdict.get("verdict") == "ask":
            explanation += f"\nAsk the person to run `belay approve {verdict['id']}`, then repeat the call."
        if verdict.get("verdict") not in ("pass", "allow"):
            raise Refused(explanation or "Belay refuses: the reply is not a verdict", verdict)
        return paragraphs(explanation, verdict.get("note", ""))

    def report(self, call: Json, result: T, status: str) -> tuple[T, str]:
        """Returns the result with its secrets masked, and what the agent should be told."""
        body = call | self._environment() | {"value": strings_in(result), "status": status}
        advice = self._post("/v1/result", body, "the call ran, but its result could not be checked")
        if advice.get("mask"):
            masked = iter(advice["value"])
            result = map_strings(result, lambda _: next(masked))
        return result, self._advice(advice)

    def end_turn(self, text: str) -> str:
        """Reports the agent's answer, and returns why the turn must go on, if it must."""
        advice = self._post("/v1/turn/end", {"text": text}, "the answer could not be recorded")
        told = self._advice(advice)
        return told if advice.get("again") else ""

    def end_task(self, status: str) -> None:
        self._post("/v1/task/end", {"status": status}, "the task's end could not be recorded")

    async def aside(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs a step in a thread of its own, as a held call must not starve the loop's pool."""
        thread, context = ThreadPoolExecutor(1), contextvars.copy_context()
        try:
            return await asyncio.wrap_future(thread.submit(lambda: context.run(step, *args, **kwargs)))
        except asyncio.CancelledError:
            self._line.hang_up()
            raise
        finally:
            thread.shutdown(wait=False)

    def _environment(self) -> Json:
        """The environment resolves a command's variables. It never crosses the network."""
        if not self._host.daemon.knows_process:
            return {}
        return {"env": [f"{name}={value}" for name, value in os.environ.items()]}

    def _post(self, path: str, body: Json, failure: str, wait: float = 0) -> Json:
        try:
            self._host.be_guarded(self._caller, self._line)
            return self._host.daemon.post(path, self._caller | body, self._line, wait)
        except DaemonError as error:
            raise Refused(f"Belay refuses: {failure}: {error}") from error

    @staticmethod
    def _advice(advice: dict[str, Any]) -> str:
        if advice.get("person"):
            log.warning("%s", advice["person"])
        return str(advice.get("agent", ""))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)
