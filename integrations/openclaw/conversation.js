// Joins what OpenClaw's hooks each tell of a conversation, and aborts its turn
// when Belay halts the agent.

import { setTimeout as sleep } from "node:timers/promises";
import { send } from "./hook.js";

/** @typedef {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginApi} Api */
/** @typedef {{agentId?: string, sessionKey?: string, sessionId?: string, workspaceDir?: string, modelId?: string}} Context */

const MAX_CONVERSATIONS = 1024;
const MAX_INBOX = 32;
const RETRY_MS = 1000;

/**
 * OpenClaw loads a plugin more than once, and reloads it during a turn.
 * @type {Map<string, Conversation>}
 */
const known = (/** @type {any} */ (globalThis)[Symbol.for("belay.conversations")] ??= new Map());

export class Conversation {
  /** @type {Context} */
  context = {};
  /** The session that was last given Belay's contract, unless compacted since. */
  briefed = "";
  compacted = false;
  /** The latest prompt, before any plugin added to it. */
  prompt = "";
  /** @type {{text: string, sender?: string}[]} Messages as they were written, until a turn takes them. */
  inbox = [];
  /** @type {object} Where the latest message came from. */
  route = {};
  /** @type {Set<unknown>} What the message tool has been let send. */
  judged = new Set();
  /** @type {{run?: string, over: AbortController} | undefined} */
  turn;

  /** @param {Api} api */
  constructor(api) {
    this.api = api;
  }

  /**
   * @param {Api} api
   * @param {Context} ctx
   */
  static of(api, ctx) {
    const key = ctx.sessionKey ?? ctx.sessionId ?? "";
    const c = known.get(key) ?? new Conversation(api);
    known.delete(key);
    known.set(key, c);
    if (known.size > MAX_CONVERSATIONS) known.delete(known.keys().next().value ?? "");
    c.api = api;
    for (const name of /** @type {const} */ (["agentId", "sessionKey", "sessionId", "workspaceDir", "modelId"])) {
      c.context[name] = ctx[name] ?? c.context[name];
    }
    return c;
  }

  /** @param {string} [sessionKey] */
  #stored(sessionKey) {
    return sessionKey ? this.api.runtime.agent.session.getSessionEntry({ agentId: agentOf(sessionKey) ?? this.context.agentId, sessionKey }) : undefined;
  }

  /** Returns who is speaking, as Belay wants it. */
  #caller() {
    const { sessionKey, sessionId, workspaceDir, modelId, agentId = agentOf(sessionKey) ?? "main" } = this.context;
    const parent = sessionKey?.includes(":subagent:") ? (this.#stored(sessionKey)?.spawnedBy ?? sessionKey) : undefined;
    return {
      session_id: sessionId ?? this.#stored(sessionKey)?.sessionId ?? sessionKey,
      parent_id: parent && (this.#stored(parent)?.sessionId ?? parent),
      cwd: workspaceDir ?? this.api.runtime.agent.resolveAgentWorkspaceDir(this.api.config, agentId),
      model: modelId,
    };
  }

  /**
   * Sends an event of this conversation, and carries out what any reply may ask for.
   * @param {string} name
   * @param {object} fields
   * @param {AbortSignal} [signal]
   */
  async tell(name, fields = {}, signal) {
    const { turn } = this;
    const reply = await send(name, { ...fields, ...this.#caller() }, signal);
    if (reply.for_person) this.api.logger.info(reply.for_person);
    if (reply.halt && turn === this.turn) {
      await this.#abort().catch((error) => this.api.logger.error(`Belay cannot abort the turn: ${error}`));
    }
    return reply;
  }

  async #abort() {
    const { sessionId } = this.context;
    // Imported late: a plugin that fails to load guards nothing.
    const { abortAgentHarnessRun } = await import("openclaw/plugin-sdk/agent-harness-runtime");
    if (sessionId && abortAgentHarnessRun(sessionId)) {
      this.api.logger.warn(`Belay aborted the turn in ${this.context.sessionKey}`);
      this.end();
    }
  }

  /**
   * Watches for a halt until the turn ends.
   * @param {string} [run]
   */
  begin(run) {
    if (this.turn && this.turn.run === run) return;
    this.end();
    this.turn = { run, over: new AbortController() };
    void this.#watch(this.turn.over.signal);
  }

  end() {
    this.turn?.over.abort();
    this.turn = undefined;
    this.judged.clear();
  }

  /** @param {AbortSignal} over */
  async #watch(over) {
    while (!over.aborted) {
      // While Belay cannot be reached the turn's calls are refused in any case.
      await this.tell("watch", {}, over).catch(() => {});
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }

  /**
   * @param {string} text
   * @param {string} [sender]
   */
  receive(text, sender) {
    this.inbox = [...this.inbox.slice(1 - MAX_INBOX), { text, sender }];
  }

  /** Returns the messages that the latest prompt holds, and forgets them. */
  takeMessages() {
    const held = this.inbox.filter((message) => this.prompt.includes(message.text));
    this.inbox = this.inbox.filter((message) => !held.includes(message));
    return held;
  }
}

/** @param {string} [sessionKey] */
function agentOf(sessionKey) {
  return sessionKey?.match(/^agent:([^:]+):/)?.[1];
}
