// One agent: how its trust came to be, and what that lets it do.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count, link, number, score, when } from "../lib/format.js";
import { damagedAmong } from "../ui/calls.js";
import { line, meter, ring } from "../ui/charts.js";
import { icon } from "../ui/icons.js";
import { back, badge, button, card, empty, facts, heading, linkButton, toneOf, twoLines } from "../ui/parts.js";
import { stop } from "../ui/shell.js";

/** @typedef {import("../lib/visit.js").Visit} Visit */

/** @type {import("../lib/visit.js").Page} */
export async function agent(visit) {
  const query = { agent: visit.query.name };
  const [trust, { tokens }] = await Promise.all([get("/v1/trust", query), get("/v1/trust/history", { ...query, limit: 100 })]);
  visit.staleAfter = (token) => token.type === "trust" && [trust.id, "owner"].includes(token.actor);
  const changes = tokens.filter((token) => token.body?.erin.trust);
  const unban = () => post("/v1/unban", query).then(() => `Unbanned ${trust.agent}.`);

  return () => [
    back("Agents", link("agents")),
    heading(
      trust.agent,
      `${trust.host} in ${trust.project}`,
      trust.banned && button("Unban", () => visit.act(unban), { kind: "primary", key: "unban" }),
      linkButton("Its calls", link("ledger", query), "ledger"),
      button("Stop this agent", () => visit.act(() => stop(trust.agent)), { icon: "stop" }),
    ),
    damagedAmong(tokens),
    h("div.split.aside", standing(trust), history(changes)),
    h(
      "div.split",
      reasons(visit, changes),
      card({ title: "Privileges", note: "What it may do unasked" }, h("ul.items", trust.privileges.map(privilege))),
    ),
    card(
      { title: "Capabilities", note: "Each starts at 0.5, and moves only on evidence in the ledger" },
      h("ul.capabilities", trust.capabilities.map(capability)),
    ),
  ];
}

/** @param {gate.Trust} trust */
const standing = (trust) =>
  card(
    { title: "Trust", action: badge(trust.level) },
    ring(trust.score, score(trust.score), toneOf(trust.level)),
    facts({
      Sovereignty: score(trust.sovereignty),
      "Debt added": number(trust.debt),
      "Resets this week": number(trust.resets),
      "Last active": when(trust.active),
    }),
  );

/** @param {ledger.Token[]} changes newest first */
function history(changes) {
  const about = { title: "Trust over time", note: changes.length > 0 && `Its last ${count(changes.length, "change")}` };
  const first = changes.at(-1);
  if (!first)
    return card(about, empty("now", "No change yet", "Its trust moves once it changes something, or has a call refused."));
  const points = changes.toReversed().map(({ time, body: { erin } }) => ({
    value: erin.trust.to,
    when: when(time),
    note: `${score(erin.trust.to)}, ${erin.text || erin.event}`,
    tone: ["reward", "faded"].includes(erin.event) ? undefined : toneOf(erin.event),
  }));
  const start = { value: first.body.erin.trust.from, when: when(first.time), note: "before" };
  return card(
    about,
    line(
      "Trust after each change",
      [start, ...points],
      [0, 0.3, 0.5, 0.7, 1].map((level) => [level, String(level)]),
    ),
  );
}

/** @type {(visit: Visit, changes: ledger.Token[]) => Element} */
function reasons(visit, changes) {
  const pardoned = new Set(changes.flatMap(({ body }) => (body.erin.event === "pardoned" ? body.eraan.tokens : [])));
  const item = (/** @type {ledger.Token} */ { id, time, body: { erin, eraan } }) => {
    const step = erin.trust.to - erin.trust.from;
    const why = capital(erin.text || erin.event);
    const pardonable = erin.event === "penalty" && ![id, ...(eraan.tokens ?? [])].some((cause) => pardoned.has(cause));
    return h(
      "li",
      { "data-key": id },
      badge(`${step < 0 ? "−" : "+"}${score(Math.abs(step))}`, step < 0 ? "bad" : "good"),
      twoLines(h("a", { href: link("token", { id }) }, why), `${erin.event} · ${when(time)}`),
      pardonable && button("Pardon", () => visit.act(() => pardon(id)), { kind: "small", about: why }),
    );
  };
  return card(
    { title: "Why it changed", note: "A pardon marks a false alarm, and reverses its penalty" },
    changes.length
      ? h("ul.items.scrolls.steps", changes.map(item))
      : empty("check", "Nothing to explain", "It stands where every agent starts."),
  );
}

/** @param {string} id */
export async function pardon(id) {
  const trust = await post("/v1/pardon", { id });
  return `Pardoned. ${trust.agent} now has trust ${score(trust.score)}.`;
}

/** @param {gate.Privilege} privilege */
const privilege = ({ what, lacks }) =>
  h(
    "li",
    h("span.mark", { "data-tone": lacks?.length ? "plain" : "good" }, icon(lacks?.length ? "cross" : "check")),
    twoLines(capital(what), lacks?.length ? `Lacks ${lacks.join(", ")}` : "Earned"),
  );

/** @param {trust.Capability} capability */
function capability({ name, score: value, evidence }) {
  const seen = evidence ?? [];
  return h(
    seen.length ? "li" : "li.unproven",
    h("div", h("b", capital(name.replaceAll("_", " "))), h("span", score(value))),
    meter(value, !seen.length ? "plain" : value < 0.5 ? "warn" : "accent", 0.5),
    seen.length
      ? seen.map((sign) => h("small", h("a", { href: link("token", { id: sign.latest }) }, `${sign.count} × ${sign.what}`)))
      : h("small", "No evidence"),
  );
}
