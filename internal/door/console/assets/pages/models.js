// Models: the tiers and their health, today's spending, and where requests went.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, count, link, money, number, when } from "../lib/format.js";
import { actorOf, damagedAmong } from "../ui/calls.js";
import { gauge, ring } from "../ui/charts.js";
import { badge, card, empty, facts, heading, table, twoLines } from "../ui/parts.js";

/** @typedef {[string, ...import("../lib/dom.js").Child[]]} Row */

/** @type {import("../lib/visit.js").Page} */
export async function models(visit) {
  visit.staleAfter = (token) => token.body?.erin.tool === "model";
  const [{ total, agents, tiers }, { tokens }] = await Promise.all([
    get("/v1/budget"),
    get("/v1/routing", { limit: 20 }),
  ]);
  const requests = tokens.filter((token) => !token.fault);
  const spenders = (agents ?? []).map(
    (budget) => /** @type {Row} */ ([budget.agent, twoLines(budget.agent), badge(budget.earned_tier, "plain"), spending(budget)]),
  );

  return () => [
    heading("Models", "Each request goes to the cheapest tier that can do it, within what the agent has earned."),
    damagedAmong(tokens),
    h(
      "div.tiles",
      tiers.map((tier) => tierCard(tier, requests)),
    ),
    h(
      "div.split.aside",
      card(
        { title: "Spent today" },
        ring(Math.min(used(total), 1), `${number(100 * used(total))}%`, toneAt(used(total))),
        facts({ Spent: money(total.spent), Reserved: money(total.reserved), Budget: money(total.limit) }),
      ),
      card(
        { title: "Budgets", note: "An agent's daily budget grows with its sovereignty" },
        spenders.length
          ? table(["Agent", "Earned tier", "Spent of budget"], spenders)
          : empty("models", "No agent has a budget yet", "`belay token create AGENT` gives one a key to the gateway."),
      ),
    ),
    card(
      { title: "Routing", note: requests.length > 0 && `The last ${count(requests.length, "request")}` },
      requests.length
        ? table(["Model", "Tier", "Tokens", "Cost", "Time"], requests.map(request))
        : empty(
            "models",
            "No request yet",
            "Point a client at the gateway with the model `auto`. `belay steer TEXT` shows where a request would go.",
          ),
    ),
  ];
}

/** @param {gate.Budget} budget */
const used = ({ spent = 0, reserved = 0, limit }) => (limit > 0 ? (spent + reserved) / limit : 0);

/** @param {number} share */
const toneAt = (share) => (share >= 1 ? "bad" : share >= 0.8 ? "warn" : "accent");

/** @param {gate.Budget} budget */
const spending = (budget) => gauge(used(budget), `${money(budget.spent)} of ${money(budget.limit)}`, toneAt(used(budget)));

/** @type {(tier: remote.Tier, requests: ledger.Token[]) => Element} */
function tierCard({ name, model, url, health, why }, requests) {
  const served = requests.filter((token) => token.body?.erin.usage?.tier === name).length;
  return card(
    { title: capital(name), note: model || "Not set", action: health && badge(health) },
    facts({ Address: url, Health: why, Requests: gauge(served / requests.length, `${served} of ${requests.length}`) }),
  );
}

/** @type {(token: ledger.Token) => Row} */
function request(token) {
  const { usage, findings, event } = token.body?.erin ?? {};
  const model = h("a", { href: link("token", { id: token.id }) }, token.body?.eraan.model || "held");
  return [
    token.id,
    twoLines(model, [actorOf(token), event === "failed" && event, findings?.[0]?.loss].filter(Boolean).join(" · ")),
    usage ? badge(usage.tier, "accent") : badge(token.verdict),
    usage && `${number(usage.input_tokens ?? 0)} in, ${number(usage.output_tokens ?? 0)} out`,
    usage && money(usage.cost),
    when(token.time),
  ];
}
