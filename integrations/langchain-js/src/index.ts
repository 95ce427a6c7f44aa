// Belay for LangChain. The daemon judges; nothing runs unless it has said that it may.

export { type Options, Refused, type Verdict } from "./conversation.js";
export { belayMiddleware } from "./middleware.js";
export { guard, type GuardOptions } from "./runnable.js";
