import { useLocation } from "wouter";
import { api, unlessMissing } from "../../api/client";
import { toJson } from "../../api/json";
import { isValues, type Values, valuesOf } from "../../forms/values";
import { words } from "../../ui/values";

export const textOf = (value: unknown) => (value == null ? "" : String(value));

export const fullName = (contact: Values) => [contact.first_name, contact.last_name].filter(Boolean).join(" ");

export function nameOf(record: Values): string {
  const name = fullName(record) || record.number || record.name || record.title;
  return textOf(name || record.email || record.phone || record.id);
}

export function addressOf(kind: string, id: unknown): string {
  const list = kind === "contact" || kind === "account" ? `/${kind}s` : `/records/${kind}`;
  return `${list}/${encodeURIComponent(textOf(id))}`;
}

export const pluralOf = (kind: string) =>
  kind.endsWith("usage") ? words(kind) : `${words(kind).replace(/y$/, "ie")}s`;

/** The parts of the address after /app. An id may hold a slash or a percent sign, which the router half decodes. */
export function usePathParts(): string[] {
  useLocation();
  return location.pathname.split("/").slice(2).map(decodeURIComponent);
}

/** Only what was edited, so that it overwrites no change made meanwhile. Null removes a value. */
export function changes(was: Values, now: Values): Values {
  const edited = Object.keys({ ...was, ...now }).filter(
    (name) => toJson(was[name] ?? null) !== toJson(now[name] ?? null),
  );
  const isMerged = (name: string) => name === "properties" && isValues(was[name]);
  return Object.fromEntries(
    edited.map((name) => [
      name,
      isMerged(name) ? changes(valuesOf(was[name]), valuesOf(now[name])) : (now[name] ?? null),
    ]),
  );
}

/** Saving under a name that is in use would silently change that record. */
export async function refuseTaken(kind: string, id: string) {
  const taken = await api.get("/records/{kind}/{record_id}", { path: { kind, record_id: id } }).catch(unlessMissing);
  if (taken) throw new Error(`The ${words(kind).toLowerCase()} “${id}” exists already.`);
}
