// The text in what a tool or a chain returns.

import { BaseMessage } from "@langchain/core/messages";
import { Document } from "@langchain/core/documents";
import { isCommand } from "@langchain/langgraph";

/** Returns a copy of value with each of its strings changed, always in the same order. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (BaseMessage.isInstance(value)) return withFields(value, { content: mapStrings(value.content, change) });
  if (isCommand(value)) return withFields(value, { update: mapStrings(value.update, change) });
  if (!(value instanceof Document) && Object.getPrototypeOf(value) !== Object.prototype) return value;
  const fields = Object.entries(value).map(([key, item]) => [key, key === "type" ? item : mapStrings(item, change)]);
  return withFields(value, Object.fromEntries(fields));
}

/** Returns a copy of an object with other fields. LangChain serializes one from its lc_kwargs. */
export function withFields<T extends object>(value: T, fields: object): T {
  const kwargs = "lc_kwargs" in value && { lc_kwargs: { ...(value.lc_kwargs as object), ...fields } };
  return Object.setPrototypeOf({ ...value, ...fields, ...kwargs }, Object.getPrototypeOf(value));
}

export function stringsIn(value: unknown): string[] {
  const found: string[] = [];
  mapStrings(value, (text) => {
    found.push(text);
    return text;
  });
  return found;
}
