// What an agent tells the daemon, and what the daemon answers.

import { resolve } from "node:path";
import { Daemon } from "./daemon.js";
import { mapStrings, stringsIn } from "./strings.js";

const MAX_HOLD = 3600;

/** The settings of the middleware and of `guard`. None is required. */
export interface Options {
  /** The name that trust is kept under. The default is langchain/PROJECT; a token decides for itself. */
  agent?: string;
  /** Where the agent's tools work. The default is the current directory. */
  dir?: string;
  /** Seconds that an ask waits for `belay approve`. The default is 300. */
  hold?: number;
  /** Whether the user is Belay's owner, whose words lift stops and orders. With a token, never. */
  owner?: boolean;
  /** The daemon's address. The default is BELAY_URL, or else the local socket. */
  url?: string;
  /** From `belay token create`. The default is BELAY_TOKEN. */
  token?: string;
  /** Seconds after which a silent daemon refuses the call. The default is 20. */
  timeout?: number;
}

const OPTIONS: (keyof Options)[] = ["agent", "dir", "hold", "owner", "url", "token", "timeout"];

/** The daemon's answer to a call. */
export interface Verdict {
  verdict: "pass" | "allow" | "ask" | "deny";
  id?: string;
  explanation?: string;
  note?: string;
  halt?: boolean;
}

export interface Call {
  tool: string;
  id?: string;
  input?: unknown;
  reason?: string;
  kind?: "message";
  text?: string;
}

export type Status = "succeeded" | "failed" | "interrupted";

interface Advice {
  agent?: string;
  person?: string;
  again?: boolean;
  mask?: boolean;
  value?: string[];
}

/** Belay did not let a call run or a result through. The message says why, and what to do instead. */
export class Refused extends Error {
  override readonly name = "Refused";
  readonly verdict: Verdict;

  constructor(explanation: string, verdict: Verdict = { verdict: "deny" }) {
    super(explanation);
    this.verdict = verdict;
  }
}

/** This program, as the daemon knows it. */
export class Host {
  readonly options: Options;
  readonly hold: number;
  readonly daemon: Daemon;
  #guarded = false;

  constructor(options: Options) {
    const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name as keyof Options));
    if (unknown) throw new TypeError(`Belay has no option '${unknown}'`);
    const { hold = 300, timeout = 20, url = process.env.BELAY_URL ?? "", token = process.env.BELAY_TOKEN ?? "" } = options;
    if (!(hold >= 0 && hold <= MAX_HOLD)) throw new RangeError(`hold must be from 0 to ${MAX_HOLD} seconds`);
    this.options = options;
    this.hold = hold;
    this.daemon = new Daemon(url, token, timeout);
  }

  /** Keeps the processes that tools start from passing for the owner. */
  async beGuarded(caller: object, signal?: AbortSignal): Promise<void> {
    if (this.daemon.knowsProcess && !this.#guarded) await this.daemon.post("/v1/guard", caller, signal);
    this.#guarded = true;
  }
}

/** One step of a session. Its methods throw Refused when the daemon cannot be asked. */
export class Conversation {
  readonly #host: Host;
  readonly #caller: object;
  readonly #signal?: AbortSignal;

  /** The signal hangs up a held call, which then spends no approval. */
  constructor(host: Host, session: string, signal?: AbortSignal) {
    this.#host = host;
    this.#caller = { host: "langchain", agent: host.options.agent, session, dir: resolve(host.options.dir ?? ".") };
    this.#signal = signal;
  }

  /** Reports the user's request, and returns what the agent should be told. */
  async prompt(text: string, fromPerson: boolean): Promise<string> {
    const body = { text, from_person: fromPerson, from_user: true };
    return tell(await this.#post<Advice>("/v1/prompt", body, "the request could not be recorded"));
  }

  /** Throws Refused unless the call may run, and returns what the agent should be told. */
  async judge(call: Call): Promise<string> {
    const [failure, hold, body] = ["the call could not be judged", this.#host.hold, { ...call, env: this.#environment() }];
    let verdict = await this.#post<Verdict>("/v1/judge", body, failure);
    if (verdict.verdict === "ask" && hold > 0) {
      console.warn(`${verdict.explanation}\nWaiting for: belay approve ${verdict.id}`);
      verdict = await this.#post<Verdict>("/v1/judge", { ...body, hold, again: true }, failure, hold);
    }
    if (verdict.verdict === "pass" || verdict.verdict === "allow") return paragraphs(verdict.explanation, verdict.note);
    const next = verdict.verdict === "ask" ? `\nAsk the person to run \`belay approve ${verdict.id}\`, then repeat the call.` : "";
    throw new Refused((verdict.explanation ?? "Belay refuses: the reply is not a verdict") + next, verdict);
  }

  /** Returns the result with its secrets masked, and what the agent should be told. */
  async report<T>(call: Call, result: T, status: Status): Promise<[T, string]> {
    const body = { ...call, env: this.#environment(), value: stringsIn(result), status };
    const advice = await this.#post<Advice>("/v1/result", body, "the call ran, but its result could not be checked");
    const masked = (advice.value ?? []).values();
    return [advice.mask ? mapStrings(result, () => masked.next().value ?? "") : result, tell(advice)];
  }

  /** Reports the agent's answer, and returns why the turn must go on, if it must. */
  async endTurn(text: string): Promise<string> {
    const advice = await this.#post<Advice>("/v1/turn/end", { text }, "the answer could not be recorded");
    const told = tell(advice);
    return advice.again ? told : "";
  }

  async endTask(status: Status): Promise<void> {
    await this.#post("/v1/task/end", { status }, "the task's end could not be recorded");
  }

  /** The environment resolves a command's variables. It never crosses the network. */
  #environment(): string[] | undefined {
    return this.#host.daemon.knowsProcess ? Object.entries(process.env).map(([name, value]) => `${name}=${value}`) : undefined;
  }

  async #post<Reply>(path: string, body: object, failure: string, wait = 0): Promise<Reply> {
    try {
      await this.#host.beGuarded(this.#caller, this.#signal);
      return await this.#host.daemon.post<Reply>(path, { ...this.#caller, ...body }, this.#signal, wait);
    } catch (error) {
      this.#signal?.throwIfAborted();
      throw new Refused(`Belay refuses: ${failure}: ${error instanceof Error ? error.message : error}`);
    }
  }
}

function tell(advice: Advice): string {
  if (advice.person) console.warn(advice.person);
  return advice.agent ?? "";
}

export function paragraphs(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}
