import { insertStep, placeAfter } from "../document/edits";
import { connect, disconnect, editConnection } from "../document/graph";
import { freshKey } from "../document/keys";
import { CONDITION_FIELDS, findStep, isTrigger } from "../document/structure";
import type { Config, Document, Step } from "../document/types";
import type { Way } from "./ways";

export const conditionOf = ({ guard }: Way): Config =>
  Object.fromEntries(Object.entries(guard ?? {}).filter(([name]) => CONDITION_FIELDS.includes(name)));

/** Adds a step on a way, under another key if its own is taken. */
export function addOnWay(document: Document, { place, note }: Pick<Way, "place" | "note">, picked: Step) {
  const step =
    picked.key && !findStep(document, picked.key) ? picked : { ...picked, key: freshKey(document, picked.type) };
  let changed = place ? insertStep(document, place, step) : document;
  // A rejected run stopped here, and must not go on to the approved steps because it now does something first.
  if (note === "stops" && place && "list" in place && step.type !== "stop" && !isTrigger(step))
    changed = insertStep(changed, placeAfter(changed, step.key), { key: freshKey(changed, "stop"), type: "stop" });
  return { changed, key: step.key };
}

/** Leads a way to another step, or to none. */
export function leadWay(document: Document, way: Way, to: string | null, condition = conditionOf(way)): Document {
  const { from, exit, place, guard } = way;
  const index = place && "from" in place ? place.connection : undefined;
  if (from === null) return document;
  if (to === null) return way.to === null ? document : disconnect(document, from, exit, way.to, index);
  if (guard && index !== undefined) return editConnection(document, index, to, condition);
  return connect(document, from, exit, to, condition);
}
