"""Runs a real LangChain agent or chain with a scripted model, for Belay's Go tests.

It reads a script as JSON on standard input, and prints what the model or the caller was given.
"""

import asyncio
import json
import subprocess
import sys
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import tool

from belay_langchain import BelayMiddleware, Refused, guard


class Model(GenericFakeChatModel):
    def bind_tools(self, *_: Any, **__: Any) -> "Model":
        return self


def run_shell(command: str) -> str:
    if command == "crash":
        raise RuntimeError("the tool crashed")
    ran = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    return ran.stdout + ran.stderr


@tool
def shell(command: str) -> str:
    """Run a shell command."""
    return run_shell(command)


@tool
def send_email(to: str, body: str) -> str:
    """Send an e-mail."""
    return f"sent to {to}"


@tool
def lookup(id: str) -> str:
    """Look up a record, by a program that Belay does not see."""
    return run_shell(f"sh {id}.sh")


def invoke(runnable: Runnable[Any, Any], value: Any, script: dict[str, Any]) -> Any:
    return asyncio.run(runnable.ainvoke(value)) if script.get("async") else runnable.invoke(value)


def run_agent(script: dict[str, Any]) -> list[str]:
    middleware, said = BelayMiddleware(**script["options"]), []
    history: list[Any] = []
    for t, turn in enumerate(script["turns"]):
        calls = [AIMessage("", tool_calls=[{**c, "id": f"c{t}-{i}"}]) for i, c in enumerate(turn["calls"])]
        model = Model(messages=iter([*calls, AIMessage("done")]))
        agent = create_agent(model, [shell, send_email, lookup], middleware=[middleware])
        start = len(history)
        history = invoke(agent, {"messages": [*history, HumanMessage(turn["prompt"])]}, script)["messages"]
        said += [m.text for m in history[start:] if m.type != "human" and m.text]
    return said


def run_chain(script: dict[str, Any]) -> list[str]:
    chain, said = guard(RunnableLambda(run_shell, name="shell"), **script["options"]), []
    for command in script["chain"]:
        try:
            said.append(invoke(chain, command, script))
        except (Refused, RuntimeError) as error:
            said.append(str(error))
    return said


if __name__ == "__main__":
    given = json.load(sys.stdin)
    json.dump(run_chain(given) if "chain" in given else run_agent(given), sys.stdout)
