// Undo: the calls that can be put back, and for one of them, exactly what that would do.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { baseName, count, link, when, within } from "../lib/format.js";
import { diff } from "../ui/calls.js";
import { icon } from "../ui/icons.js";
import { back, badge, button, card, empty, heading, linkButton, tabs, twoLines } from "../ui/parts.js";

/** @type {import("../lib/visit.js").Page} */
export const undo = (visit) => (visit.query.id ? plan(visit) : list(visit));

/** @param {gate.Undoable} call */
const callText = (call) => h("code", within(call.text || call.tool, call.worktree));

/** @type {import("../lib/visit.js").Page} */
async function list(visit) {
  const dirs = [...new Set((await get("/v1/agents")).map((agent) => agent.project))];
  const dir = visit.query.dir ?? dirs[0];
  const calls = dir ? await get("/v1/undo", { dir }) : [];
  visit.staleAfter = (token) => token.type === "undo" || (token.type === "outcome" && token.body?.eromheen.project === dir);
  const item = (/** @type {gate.Undoable} */ call) =>
    h(
      "li",
      { "data-key": call.id },
      twoLines(
        callText(call),
        `${call.id} · ${when(call.time)} · ${call.unconfirmed ? "no result was seen" : count(call.changes ?? 0, "change")}`,
      ),
      call.undone ? badge("undone") : linkButton("Review", link("undo", { dir, id: call.id })),
    );
  return () => [
    back("Ledger", link("ledger")),
    heading("Undo", "Belay saves a copy before a call changes files. You see the diff before anything is put back."),
    dirs.length > 1 && tabs(dirs.map((each) => [baseName(each), link("undo", { dir: each }), each === dir])),
    card(
      { title: "Calls", note: dir },
      calls.length
        ? h("ul.items", calls.map(item))
        : empty(
            "undo",
            "Nothing to undo",
            "Calls that change files appear here. `belay undo --list` shows those of any worktree.",
          ),
    ),
  ];
}

/** How many steps are listed, besides all that overwrite a later edit. */
const maxSteps = 200;

/** @type {import("../lib/visit.js").Page} */
async function plan(visit) {
  const { dir, id } = visit.query;
  const request = { dir, id, turn: Boolean(visit.query.turn), guesses: Boolean(visit.query.guesses) };
  const { calls, plan, diffs, omitted, worktree } = await post("/v1/undo/diff", request);
  const chosen = plan.steps.filter((step) => request.guesses || !step.guess);
  const overwrites = chosen.some((step) => step.later);
  const guesses = plan.steps.filter((step) => step.guess).length;
  const missing = new Set(plan.missing);
  const steps = plan.steps.filter((step, i) => i < maxSteps || step.later);
  async function carryOut() {
    const done = await post("/v1/undo", { ...request, plan: plan.id, overwrite: overwrites });
    if (done.missing) {
      throw new Error(`Put back only in part. Still missing: ${done.missing.map((what) => within(what, worktree)).join("; ")}`);
    }
    visit.end(); // there is nothing left to plan
    location.hash = link("undo", { dir });
    const undone = calls.some((call) => call.outward) ? "Undone on this machine only." : "Undone.";
    const outcome = done.kept ? `All that was destroyed is back, and ${count(done.kept, "guessed step")} left.` : undone;
    return `${outcome} Undoing ${done.id} reverses this.`;
  }
  /** @type {(title: string, text: string) => Element} */
  const warning = (title, text) => h("div.banner", { "data-tone": "warn" }, icon("undo"), h("p", h("b", title), " ", text));
  const step = (/** @type {worktree.Step} */ { verb, kind, name, later, guess }) =>
    h(
      "li",
      badge(verb, verb === "remove" ? "bad" : "good"),
      twoLines(h("code", within(name || kind, worktree)), kind !== "file" && kind),
      guess && badge(request.guesses ? "guess" : "guess, left", "warn"),
      later && badge("later edit", "warn"),
    );

  return () => [
    back("Undo", link("undo", { dir })),
    heading(
      `Undo ${count(calls.length, "call")}`,
      "Nothing has been changed yet. An undo can itself be undone.",
      button(overwrites ? "Undo and overwrite" : "Undo this", () => visit.act(carryOut), {
        icon: "undo",
        kind: "primary",
        off: !chosen.length,
      }),
    ),
    tabs([
      ["This call", link("undo", { dir, id }), !request.turn],
      ["Its whole turn", link("undo", { dir, id, turn: 1 }), request.turn],
    ]),
    overwrites && warning("Later edits would be overwritten.", "They are marked below."),
    missing.size > 0 && warning("Not all can be put back.", "What stays missing is marked below."),
    guesses > 0 &&
      h(
        "div.banner",
        { "data-tone": "warn" },
        icon("undo"),
        h("p", h("b", "Some steps are guesses."), " They take away what appeared while a program ran, which may be someone else's."),
        linkButton(
          request.guesses ? "Leave them" : "Take them too",
          link("undo", { dir, id, ...(request.turn && { turn: 1 }), ...(!request.guesses && { guesses: 1 }) }),
        ),
      ),
    calls.some((call) => call.waited) &&
      warning("It waited for a yes.", "If a file changed meanwhile, its copy may be from before."),
    calls.some((call) => call.unconfirmed || call.background) &&
      warning("Its end was not seen.", "The plan may take in what others have changed since."),
    h(
      "div.split",
      card(
        { title: "What ran" },
        h(
          "ul.items",
          calls.map((call) => h("li", twoLines(callText(call), [call.id, when(call.time), call.agent].filter(Boolean).join(" · ")))),
        ),
      ),
      card(
        { title: "What undo does" },
        h(
          "ul.items",
          steps.map(step),
          plan.left?.map((why) =>
            h("li", missing.has(why) ? badge("missing", "bad") : badge("leave", "warn"), twoLines(within(why, worktree))),
          ),
        ),
        steps.length < plan.steps.length && h("p.more", `And ${plan.steps.length - steps.length} more.`),
        !steps.length && h("p.none", "There is nothing to put back."),
      ),
    ),
    diffs.length > 0 &&
      card(
        { title: "Diff", note: omitted > 0 && `Without ${count(omitted, "more file")}` },
        diffs.map((change) => diff(change, worktree)),
      ),
  ];
}
