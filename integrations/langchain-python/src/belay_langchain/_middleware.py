"""Middleware for create_agent."""

import contextlib
import uuid
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from typing import Annotated, Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command
from typing_extensions import NotRequired, Unpack

from ._conversation import Conversation, Host, Options, Refused, log, paragraphs
from ._daemon import Json

Result = ToolMessage | Command[Any]

NAME = "belay"  # on Belay's own messages, so that they are never taken for the user's


class BelayState(AgentState[Any]):
    belay_session: NotRequired[Annotated[str, PrivateStateAttr]]
    # A request that the daemon has not heard may hold an order, so no call runs until it has.
    belay_unheard: NotRequired[Annotated[str, PrivateStateAttr]]
    belay_fault: NotRequired[Annotated[str, PrivateStateAttr]]


class BelayMiddleware(AgentMiddleware[BelayState, Any]):
    """Puts each tool call through Belay: `create_agent(model, tools, middleware=[BelayMiddleware()])`.

    List it last, so that it sees calls as other middleware has left them.
    """

    state_schema = BelayState

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__()
        self._host = Host(options)

    def before_agent(self, state: BelayState, runtime: Runtime[Any]) -> Json:
        session = _session(state, ensure_config())
        latest = takewhile(lambda m: isinstance(m, HumanMessage), reversed(state["messages"]))
        request = paragraphs(*reversed([m.text for m in latest if m.name != NAME]))
        update: Json = {"belay_session": session, "belay_unheard": "", "belay_fault": ""}
        conversation, owner = Conversation(self._host, session), self._host.options.get("owner", True)
        texts = [text for text in (state.get("belay_unheard"), request) if text]
        try:
            told = paragraphs(*[conversation.prompt(text, from_person=owner) for text in texts])
        except Refused as refusal:
            log.warning("%s", refusal)
            return update | {"belay_unheard": paragraphs(*texts), "belay_fault": str(refusal)}
        return update | ({"messages": [HumanMessage(told, name=NAME)]} if told else {})

    async def abefore_agent(self, state: BelayState, runtime: Runtime[Any]) -> Json:
        return await self._conversation(state).aside(self.before_agent, state, runtime)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        step = _ToolStep(self._conversation(request.state), request)
        if refusal := step.before():
            return refusal
        try:
            result = handler(request)
        except Exception as error:
            step.failed(error)
            raise
        return step.after(result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        conversation = self._conversation(request.state)
        step = _ToolStep(conversation, request)
        if refusal := await conversation.aside(step.before):
            return refusal
        try:
            result = await handler(request)
        except Exception as error:
            await conversation.aside(step.failed, error)
            raise
        return await conversation.aside(step.after, result)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any] | AIMessage:
        return _halt(request.messages) or handler(request)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any] | AIMessage:
        return _halt(request.messages) or await handler(request)

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: BelayState, runtime: Runtime[Any]) -> Json | None:
        if state.get("belay_fault") or not state["messages"]:
            return None
        try:
            objection = self._conversation(state).end_turn(state["messages"][-1].text)
        except Refused as refusal:  # the end of a turn decides nothing
            log.warning("%s", refusal)
            return None
        return {"messages": [HumanMessage(objection, name=NAME)], "jump_to": "model"} if objection else None

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: BelayState, runtime: Runtime[Any]) -> Json | None:
        return await self._conversation(state).aside(self.after_agent, state, runtime)

    def _conversation(self, state: BelayState) -> Conversation:
        return Conversation(self._host, _session(state, ensure_config()))


def _session(state: BelayState, config: RunnableConfig) -> str:
    """Names a conversation by its thread, or else by its first message, whose id a history keeps."""
    thread = config.get("configurable", {}).get("thread_id")
    first = state["messages"][0].id if state["messages"] else None
    return str(state.get("belay_session") or thread or first or uuid.uuid4())


def _halt(messages: Sequence[AnyMessage]) -> AIMessage | None:
    """Returns the answer that ends the turn, if a call has just met a stop, a reset or a ban."""
    for message in takewhile(lambda m: isinstance(m, ToolMessage), reversed(messages)):
        if message.response_metadata.get(NAME, {}).get("halt"):
            return AIMessage(message.text)
    return None


class _ToolStep:
    """The blocking parts of one tool call, which the sync and async paths share."""

    def __init__(self, conversation: Conversation, request: ToolCallRequest) -> None:
        self._conversation, self._fault = conversation, request.state.get("belay_fault")
        call = request.tool_call
        self._call: Json = {"id": call["id"] or "", "tool": call["name"], "input": call["args"]}
        self._told = ""

    def before(self) -> ToolMessage | None:
        """Returns the refusal, unless the call may run."""
        if self._fault:
            return self._refusal(Refused(self._fault))
        try:
            self._told = self._conversation.judge(self._call)
        except Refused as refusal:
            return self._refusal(refusal)
        return None

    def after(self, result: Result) -> Result:
        failed = isinstance(result, ToolMessage) and result.status == "error"
        try:
            result, told = self._conversation.report(self._call, result, "failed" if failed else "succeeded")
        except Refused as refusal:
            return self._refusal(refusal)
        if not (told := paragraphs(self._told, told)) or not isinstance(result, ToolMessage):
            return result
        if isinstance(result.content, str):
            return result.model_copy(update={"content": paragraphs(result.content, told)})
        return result.model_copy(update={"content": [*result.content, {"type": "text", "text": told}]})

    def failed(self, error: Exception) -> None:
        status = "interrupted" if isinstance(error, GraphBubbleUp) else "failed"
        with contextlib.suppress(Refused):  # the tool's own error is the one to raise
            self._conversation.report(self._call, str(error), status)

    def _refusal(self, refusal: Refused) -> ToolMessage:
        return ToolMessage(
            str(refusal),
            name=self._call["tool"],
            tool_call_id=self._call["id"],
            status="error",
            response_metadata={NAME: refusal.verdict},
        )
