// The pieces that pages are made of.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("./icons.js").Icon} Icon */
/** @typedef {"good" | "warn" | "bad" | "accent" | "plain"} Tone */

/** The words that have a colour of their own. */
const tones = {
  good: "pass allow approved reward pardoned unbanned resumed restored ok succeeded full high healthy trusted signed eligible complete done A B",
  warn: "ask unanswered low degraded unknown untrusted timeout paused skipped interrupted C",
  bad: "deny refused rejected penalty reset banned stopped failed down quarantined invalid blocked killed damaged D",
  accent: "running dispatched medium",
};

/** @param {string} word */
export const toneOf = (word) =>
  /** @type {Tone} */ (Object.entries(tones).find(([, words]) => words.split(" ").includes(word))?.[0] ?? "plain");

/** @type {(word: string, tone?: Tone) => Element} */
export const badge = (word, tone = toneOf(word)) => h("span.badge", { "data-tone": tone }, word);

/**
 * Sets what is between backticks as code.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));

/** @type {(title: Child, lead: Child, ...actions: Child[]) => Element} */
export const heading = (title, lead, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("p", lead)), h("div.actions", actions));

/** @type {(label: string, href: string) => Element} */
export const back = (label, href) => h("a.back", { href }, icon("back"), label);

/** @type {(about: { title?: string, note?: Child, action?: Child, kind?: string }, ...body: Child[]) => Element} */
export const card = ({ title, note, action, kind }, ...body) =>
  h(
    kind ? `section.card.${kind}` : "section.card",
    { tabindex: -1, "aria-label": title, "data-key": title },
    title && h("header", h("div", h("h2", title), note && h("p", note)), action),
    body,
  );

/** @type {(name: Icon, title: string, text: string, ...more: Child[]) => Element} */
export const empty = (name, title, text, ...more) => h("div.empty", icon(name), h("b", title), h("p", prose(text)), more);

/**
 * A button that is off stays where it is, and keeps the focus.
 * @param {string} label
 * @param {() => unknown} action
 * @param {{ icon?: Icon, kind?: "primary" | "stop" | "small", key?: string, off?: boolean, about?: string }} [options]
 */
export const button = (label, action, { icon: name, kind, key, off, about } = {}) =>
  h(
    kind ? `button.button.${kind}` : "button.button",
    {
      type: "button",
      "data-key": key,
      "aria-disabled": off && "true",
      "aria-label": about && `${label}: ${about}`,
      // The second click of a double click would land on whatever the first one brought.
      onclick: (/** @type {MouseEvent} */ event) => off || event.detail > 1 || action(),
    },
    name && icon(name),
    label,
  );

/** @type {(label: string, href: string, name?: Icon) => Element} */
export const linkButton = (label, href, name) => h("a.button", { href }, name && icon(name), label);

/** @type {(links: [label: string, href: string, current: boolean][]) => Element} */
export const tabs = (links) =>
  h(
    "div.tabs",
    links.map(([label, href, current]) => h("a", { href, "aria-current": current && "true" }, label)),
  );

/** @type {(label: string, value: Child, note?: Child, tone?: Tone) => Element} */
export const stat = (label, value, note, tone) =>
  h("div.stat", { "data-tone": tone }, h("span", label), h("b", value), h("small", note));

/** @type {(title: Child, detail?: Child) => Element} */
export const twoLines = (title, detail) => h("div.lines", h("b", title), detail && h("small", detail));

/**
 * A table, which on a phone becomes a list. A row's first item is its key.
 * @param {string[]} columns
 * @param {[string, ...Child[]][]} rows
 */
export const table = (columns, rows) =>
  h(
    "table",
    h(
      "thead",
      h(
        "tr",
        columns.map((name) => h("th", { scope: "col" }, name || h("span.unseen", "Actions"))),
      ),
    ),
    h(
      "tbody",
      rows.map(([key, ...cells]) =>
        h(
          "tr",
          { "data-key": key },
          cells.map((cell, i) => h("td", { "data-label": columns[i] }, cell)),
        ),
      ),
    ),
  );

/**
 * Lists the values that are set.
 * @param {Record<string, Child>} values
 */
export function facts(values) {
  const set = Object.entries(values).filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return set.length
    ? h(
        "dl",
        set.map(([name, value]) => [h("dt", name), h("dd", value)]),
      )
    : h("p.none", "Nothing was recorded.");
}

/** @type {(label: string, name: string, attributes?: import("../lib/dom.js").Attributes) => Element} */
export const field = (label, name, attributes) =>
  h("label.field.wide", h("span", label), h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes }));

/** @type {(label: string, name: string, options: [value: string, label: string][], chosen?: string) => Element} */
export const choice = (label, name, options, chosen = "") =>
  h(
    "label.field",
    h("span", label),
    h(
      "select",
      { name },
      options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
    ),
  );

/** @type {(words: string[]) => [string, string][]} */
export const asOptions = (words) => words.map((word) => [word, word]);

/** The forms that wait for the daemon, and take no second Enter. */
const submitting = new WeakSet();

/**
 * @param {string} label of its button
 * @param {(values: Record<string, string>, form: HTMLFormElement) => unknown} submit
 * @param {Child[]} fields
 */
export function form(label, submit, ...fields) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  async function onsubmit(event) {
    const { target } = event;
    event.preventDefault();
    if (submitting.has(target)) return;
    submitting.add(target);
    await submit(Object.fromEntries([...new FormData(target)].map(([name, value]) => [name, String(value)])), target);
    submitting.delete(target);
  }
  return h("form", { onsubmit, "aria-label": label }, fields, h("button.button", label));
}
