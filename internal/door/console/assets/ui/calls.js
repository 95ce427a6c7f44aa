// Tokens, findings, effects and diffs, as every page shows them.

import { h } from "../lib/dom.js";
import { count, link, score, when, within } from "../lib/format.js";
import { live } from "../lib/live.js";
import { badge, card, prose } from "./parts.js";

/** @param {ledger.Token} token */
export const actorOf = ({ actor, body }) => live.names.get(actor) || body?.eromheen.actor?.replace(/^jis:/, "") || actor;

/**
 * Returns the word for what happened.
 * @param {ledger.Token} token
 */
export function wordOf({ type, verdict, body, fault }) {
  if (fault) return "damaged";
  const told = ["approval", "trust", "stop", "outcome", "task"].includes(type) && body?.erin.event;
  return (type === "decision" && verdict) || told || type;
}

/** The hosts' tools for commands, which need no name beside a command. */
const shells = ["Bash", "Shell", "shell", "task", "run_shell_command", "exec"];

/** @param {ledger.Token} token */
function gistOf(token) {
  if (token.fault) return h("span", `This token ${token.fault}.`);
  if (!token.body) return h("span.none", "erased");
  const { event, text = "", tool = "", trust } = token.body.erin;
  if (trust) return h("span", `${score(trust.from)} → ${score(trust.to)}`, text && `, ${text}`);
  const short = within(text.slice(0, 300), token.body.eromheen.project);
  if (token.type === "decision") return h("code", !shells.includes(tool) && h("i", tool, " "), short);
  return h("span", [token.type === "outcome" ? tool : event !== wordOf(token) && event, short].filter(Boolean).join(": "));
}

/** @param {ledger.Token} token */
function tokenRow(token) {
  const { would, findings } = token.body?.erin ?? {};
  const loss = findings?.[0]?.loss;
  return h(
    "a.row",
    { href: link("token", { id: token.id }), "data-key": token.id },
    badge(wordOf(token)),
    h(
      "div.gist",
      gistOf(token),
      loss && h("small", would && would !== token.verdict && `Would ${would}: `, within(loss, token.body.eromheen.project)),
    ),
    h("span.who", actorOf(token)),
    token.type && h("time", { datetime: token.time }, when(token.time)),
  );
}

/** @param {ledger.Token[]} tokens */
export const tokenRows = (tokens) => h("div.rows", tokens.map(tokenRow));

/**
 * Lists the damaged tokens, for a page that has no other place for them.
 * @param {ledger.Token[]} tokens
 */
export function damagedAmong(tokens) {
  const damaged = tokens.filter((token) => token.fault);
  return damaged.length > 0 && card({ title: "Damaged records", note: "This page leaves them out" }, tokenRows(damaged));
}

/** @type {(list: action.Finding[] | undefined, dir?: string) => Element[]} */
export const findings = (list, dir) =>
  (list ?? []).map((finding) =>
    h(
      "div.finding",
      { "data-tone": finding.answer === "deny" ? "bad" : "warn" },
      h("p", within(finding.loss ?? "", dir)),
      finding.safer && h("p.safer", "Safer: ", prose(finding.safer)),
      h("small", finding.rule),
    ),
  );

/** A text with more lines or characters than this gets a box that scrolls. */
const [fewLines, fewCharacters] = [12, 400];

/**
 * Shows a text exactly. A long one scrolls, and says so, lest its end be missed.
 * @type {(label: string, text: string) => import("../lib/dom.js").Child}
 */
export function quoted(label, text) {
  const lines = text.split("\n").length;
  if (lines <= fewLines && text.length <= fewCharacters) return h("pre.call", text);
  return [
    h("pre.call.long", { tabindex: 0, role: "group", "aria-label": label }, text),
    h("p.hint", `It has ${count(text.length, "character")} in ${count(lines, "line")}: read to its end.`),
  ];
}

/** @type {(effect: action.Effect, told: action.Finding[], dir?: string) => Element} */
function effectLine(effect, told, dir) {
  const object = effect.path || effect.target || effect.what;
  const notes = [
    effect.what !== object && !told.some((finding) => finding.loss?.includes(effect.what)) && effect.what,
    effect.tree && "and all under it",
    effect.unresolved && "not known until it runs",
    effect.secret && `carries ${effect.secret}`,
  ];
  return h(
    "li",
    badge(effect.op, "plain"),
    h(
      "span",
      h("code", effect.from && `${within(effect.from, dir)} → `, within(object ?? "", dir)),
      " ",
      h("small", notes.filter(Boolean).join("; ")),
    ),
  );
}

/** @type {(list?: action.Effect[], told?: action.Finding[], dir?: string) => Element | false} */
export const effects = (list, told, dir) =>
  !!list?.length &&
  h(
    "ul.effects",
    list.map((effect) => effectLine(effect, told ?? [], dir)),
  );

/** @type {Record<string, string>} */
const lineTags = { "+": "ins", "-": "del", "@": "span.hunk" };

/** @type {(change: gate.Diff, dir?: string) => Element} */
export function diff({ path, text, note }, dir) {
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  const [added, removed] = ["+", "-"].map((sign) => lines.filter((line) => line[0] === sign).length);
  const name = within(path || "patch", dir);
  return h(
    "figure.diff",
    h(
      "figcaption",
      h("code", name),
      h("span", { title: `${count(added, "line")} added, ${removed} removed` }, h("ins", `+${added}`), h("del", `−${removed}`)),
    ),
    lines.length > 0 &&
      h(
        "pre",
        { tabindex: 0, role: "group", "aria-label": `Changes to ${name}` },
        lines.map((line) => h(lineTags[line[0]] ?? "span", `${line}\n`)),
      ),
    lines.length > fewLines && h("p", `It has ${count(lines.length, "line")}: read to its end.`),
    note && h("p", note),
  );
}
