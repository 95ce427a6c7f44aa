"""The text in what a tool or a chain returns."""

import dataclasses
from collections.abc import Callable
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Command
from pydantic import BaseModel


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Returns a copy of value with each of its strings changed, always in the same order."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, BaseMessage):
        return value.model_copy(update={"content": map_strings(value.content, change)})
    if isinstance(value, BaseModel):
        return value.model_copy(update=map_strings(dict(value), change))
    if isinstance(value, Command):
        return dataclasses.replace(value, update=map_strings(value.update, change))
    if isinstance(value, dict):
        return {key: item if key == "type" else map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if type(value) is tuple:
        return tuple(map_strings(item, change) for item in value)
    return value


def strings_in(value: Any) -> list[str]:
    found: list[str] = []

    def keep(text: str) -> str:
        found.append(text)
        return text

    map_strings(value, keep)
    return found
