"""Belay for LangChain. The daemon judges; nothing runs unless it has said that it may."""

from ._conversation import Options, Refused
from ._middleware import BelayMiddleware
from ._runnable import guard

__all__ = ["BelayMiddleware", "Options", "Refused", "guard"]
