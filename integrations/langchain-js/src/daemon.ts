// Requests to the daemon, on its unix socket or at a URL.

import { execFile } from "node:child_process";
import http from "node:http";
import https from "node:https";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

const SILENT = "the daemon does not answer; `belay shutdown` ends it";

/** Where the daemon is. Each request has a connection of its own, so none finds a stale one. */
export class Daemon {
  readonly #url: string;
  readonly #token: string;
  readonly #timeout: number;
  #socketPath = join(stateDir(), "api.sock");

  constructor(url: string, token: string, timeoutSeconds: number) {
    this.#url = url.replace(/\/$/, "");
    this.#token = token.trim();
    this.#timeout = Math.ceil(timeoutSeconds * 1000);
    if (!url) return;
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw new TypeError(`"${url}" is not an http or https URL`);
    if (url.startsWith("http:") && !/^(localhost|\[::1\]|127(\.\d+){3})$/.test(new URL(url).hostname)) {
      throw new TypeError(`${url} would send the token unencrypted; use https`);
    }
    if (!this.#token) throw new TypeError("a Belay URL needs a token; `belay token create AGENT` makes one");
  }

  /** Whether the daemon knows this program by its process, and not by a token. */
  get knowsProcess(): boolean {
    return !this.#token;
  }

  /** Returns the reply to a request that the daemon may hold for `wait` seconds. */
  async post<Reply>(path: string, body: object, signal?: AbortSignal, wait = 0): Promise<Reply> {
    const deadline = AbortSignal.timeout(this.#timeout + Math.ceil(wait * 1000));
    const either = AbortSignal.any(signal ? [signal, deadline] : [deadline]);
    try {
      const text = JSON.stringify(body);
      const response = await this.#send(path, text, either).catch(async (error: NodeJS.ErrnoException) => {
        if (this.#url || error.syscall !== "connect") throw error;
        this.#socketPath = await start(either);
        return this.#send(path, text, either);
      });
      const reply = (await json(response)) as (Reply & { error?: string }) | null;
      if (typeof reply !== "object" || reply === null) throw new Error("the reply is not Belay's");
      if (response.statusCode !== 200) throw new Error(reply.error ?? `the daemon answered ${response.statusCode}`);
      return reply;
    } catch (error) {
      throw deadline.aborted ? new Error(SILENT, { cause: error }) : error;
    }
  }

  #send(path: string, text: string, signal: AbortSignal): Promise<http.IncomingMessage> {
    const headers = { "Content-Type": "application/json", ...(this.#token && { Authorization: `Bearer ${this.#token}` }) };
    const socketPath = this.#url ? undefined : this.#socketPath;
    const url = (this.#url || "http://localhost") + path;
    return new Promise((resolve, reject) => {
      (url.startsWith("https:") ? https : http)
        .request(url, { method: "POST", agent: false, headers, signal, socketPath }, resolve)
        .on("error", reject)
        .end(text);
    });
  }
}

/** Has `belay` start the daemon, and returns the path of its socket. */
async function start(signal: AbortSignal): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)("belay", ["status", "--json", "--since", "1s"], { signal, maxBuffer: Infinity });
    return String(JSON.parse(stdout).daemon.socket);
  } catch (cause) {
    const { code, stderr, message } = cause as NodeJS.ErrnoException & { stderr?: string };
    const why = code === "ENOENT" ? "the daemon is not running, and `belay` is not on PATH" : stderr?.trim() || message;
    throw new Error(why, { cause });
  }
}

function stateDir(): string {
  const { BELAY_HOME, XDG_STATE_HOME = "" } = process.env;
  return BELAY_HOME || join(isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(homedir(), ".local/state"), "belay");
}
