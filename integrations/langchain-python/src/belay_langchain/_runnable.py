"""A wrapper for any chain or Runnable."""

import contextlib
import uuid
from typing import TypeVar

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from typing_extensions import Unpack

from ._conversation import Conversation, Host, Options, Refused
from ._daemon import Json
from ._strings import strings_in

Input = TypeVar("Input")
Output = TypeVar("Output")


def guard(
    runnable: Runnable[Input, Output], *, name: str = "", intent: str = "", **options: Unpack[Options]
) -> Runnable[Input, Output]:
    """Returns a Runnable that runs `runnable` only if Belay lets it, and otherwise raises Refused.

    Each run is judged as a call to a tool called `name`, by default the Runnable's own. `intent` says what
    it is for: the sends and payments that it calls for pass unasked. The output's secrets are masked.
    """
    host, tool = Host(options), name or runnable.get_name()

    def start(value: Input, config: RunnableConfig) -> _Run:
        session = config.get("configurable", {}).get("thread_id") or uuid.uuid4()
        call = {
            "id": str(uuid.uuid4()),
            "tool": tool,
            "input": value if isinstance(value, dict) else {"input": value},
            "reason": value if isinstance(value, str) else intent,
        }
        return _Run(
            Conversation(host, str(session)), call, intent, answers=not isinstance(runnable, BaseTool)
        )

    def invoke(value: Input, config: RunnableConfig) -> Output:
        run = start(value, config)
        run.before()
        try:
            output = runnable.invoke(value, config)
        except Exception as error:
            run.failed(error)
            raise
        return run.after(output)

    async def ainvoke(value: Input, config: RunnableConfig) -> Output:
        run = start(value, config)
        await run.conversation.aside(run.before)
        try:
            output = await runnable.ainvoke(value, config)
        except Exception as error:
            await run.conversation.aside(run.failed, error)
            raise
        return await run.conversation.aside(run.after, output)

    return RunnableLambda(invoke, afunc=ainvoke, name=tool)


class _Run:
    """The blocking parts of one run, which the sync and async paths share."""

    def __init__(self, conversation: Conversation, call: Json, intent: str, *, answers: bool) -> None:
        self.conversation, self._call, self._intent, self._answers = conversation, call, intent, answers

    def before(self) -> None:
        # The input may be a model's or a stranger's words, so it is never taken for the request.
        if self._intent:
            self.conversation.prompt(self._intent, from_person=False)
        self.conversation.judge(self._call)

    def after(self, output: Output) -> Output:
        output, _ = self.conversation.report(self._call, output, "succeeded")
        if self._answers:
            self.conversation.judge(
                {"tool": "answer", "kind": "message", "text": "\n".join(strings_in(output))}
            )
        return output

    def failed(self, error: Exception) -> None:
        status = "interrupted" if isinstance(error, Refused | TimeoutError | GraphBubbleUp) else "failed"
        with contextlib.suppress(Refused):  # the chain's own error is the one to raise
            self.conversation.report(self._call, str(error), status)
            self.conversation.end_task(status)
