// One token: its four dimensions, what it rests on and what followed.

import { get, receipt } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capital, link, money, score } from "../lib/format.js";
import { live } from "../lib/live.js";
import { act } from "../lib/visit.js";
import { actorOf, effects, findings, quoted, tokenRows, wordOf } from "../ui/calls.js";
import { icon } from "../ui/icons.js";
import { back, badge, button, card, empty, facts, heading, linkButton } from "../ui/parts.js";
import { pardon } from "./agent.js";

/** @type {import("../lib/visit.js").Page} */
export async function token(visit) {
  const story = await get("/v1/ledger/token", { id: visit.query.id });
  if (story.fault) return () => damaged(story);
  const { id, body } = story;
  visit.staleAfter = (later) => later.body?.eraan.tokens?.includes(id);
  const dir = body?.eromheen.dir || body?.eromheen.project;
  // A worktree that has gone has nothing to undo.
  const calls = dir && story.type === "decision" ? await get("/v1/undo", { dir }).catch(() => []) : [];
  const undoable = calls.some((call) => call.id === id && !call.undone);
  const held = story.type === "decision" && ["ask", "deny"].includes(story.verdict);
  const pardoned = story.after.some((later) => later.body?.erin.event === "pardoned");

  return () => [
    back("Ledger", link("ledger")),
    heading(
      [`${capital(story.type)} ${id}`, wordOf(story) !== story.type && badge(wordOf(story))],
      `By ${actorOf(story)}, ${new Date(story.time).toLocaleString()}`,
      live.situation.pending.some((ask) => ask.id === id) && linkButton("Answer", link("now"), "now"),
      undoable && linkButton("Undo", link("undo", { dir, id }), "undo"),
      held && button(pardoned ? "Pardoned" : "Pardon", () => visit.act(() => pardon(id)), { off: pardoned }),
      button("Receipt", () => act(() => download(id)), { icon: "download", key: "receipt" }),
    ),
    body
      ? dimensions(story)
      : card({}, empty("ledger", "Its body was erased", "The chain holds only its digest, and still verifies.")),
    story.after.length > 0 && card({ title: "What followed" }, tokenRows(story.after)),
    card(
      { title: "Proof", note: "A receipt holds this token and its signed place in the ledger" },
      facts({ Index: String(story.index), Digest: h("code", story.digest), Parent: h("code", story.parent) }),
    ),
  ];
}

/** @param {store.Story} story */
function damaged({ id, fault, after }) {
  return [
    back("Ledger", link("ledger")),
    heading([`Token ${id}`, badge("damaged")], "What it now holds is not what Belay recorded, so it is not shown and has no receipt."),
    h(
      "div.banner",
      { "data-tone": "bad", role: "alert" },
      icon("shield"),
      h("p", h("b", "The ledger has been changed."), ` This token ${fault}. Verify, on the Ledger page, checks all the others.`),
    ),
    after.length > 0 && card({ title: "What followed" }, tokenRows(after)),
  ];
}

/** @param {store.Story} story */
function dimensions({ body: { erin, eraan, eromheen, erachter }, before }) {
  const { session, trust, sovereignty } = eromheen;
  const context = {
    Actor: eromheen.actor,
    Session: session && h("a", { href: link("ledger", { session }) }, session),
    Project: eromheen.project,
    Directory: eromheen.dir !== eromheen.project && eromheen.dir,
    Mode: eromheen.mode,
    Trust: trust > 0 && score(trust),
    Privilege: eromheen.privilege,
    Sovereignty: sovereignty > 0 && score(sovereignty),
  };
  return [
    content(erin),
    h(
      "div.split",
      card(
        { title: "Intent", note: "erachter: why it was done" },
        facts({ "You asked": erachter.request, Reason: erachter.reason, Purpose: erachter.purpose }),
      ),
      card({ title: "Context", note: "eromheen: who acted, and where" }, facts(context)),
    ),
    card(
      { title: "Basis", note: "eraan: what it depended on" },
      before.length > 0 && tokenRows(before),
      (!before.length || eraan.model || eraan.rules) &&
        facts({ Model: eraan.model, "Rule set": eraan.rules && h("code", eraan.rules) }),
    ),
  ];
}

/** @param {ledger.Content} erin */
function content(erin) {
  const { text, trust, usage } = erin;
  const details = {
    Event: erin.event,
    Tool: erin.tool,
    "If enforcing": erin.would && badge(erin.would),
    Trust: trust && `${score(trust.from)} → ${score(trust.to)}`,
    Cost: usage && `${money(usage.cost)} on the ${usage.tier} tier`,
    Effects: effects(erin.effects, erin.findings),
    Changed:
      erin.changes &&
      erin.changes.first.map(({ how, name, lost }) => `${how} ${name}${lost ? " (it existed nowhere else)" : ""}`).join(", ") +
        (erin.changes.count > erin.changes.first.length ? ` and ${erin.changes.count - erin.changes.first.length} more` : ""),
    Key: erin.key && h("code", erin.key),
    Erased: erin.erased?.map((span) => span.join(" to ")).join(", "),
  };
  return card(
    { title: "Content", note: "erin: what happened" },
    text && quoted("Its text", text),
    findings(erin.findings),
    facts(details),
  );
}

/** @param {string} id */
async function download(id) {
  const [href, name] = [URL.createObjectURL(await receipt(id)), `receipt-${id}.json`];
  /** @type {HTMLElement} */ (h("a", { href, download: name })).click();
  URL.revokeObjectURL(href);
  return `Anyone can check it with \`belay verify ${name}\`.`;
}
