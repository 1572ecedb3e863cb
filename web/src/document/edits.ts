import { flatten, inheritedBy, leaving, link, stopsWithoutOwn } from "./graph";
import { isSameList, stepsAt, updateList, updateStep, withNested } from "./lists";
import {
  allSteps,
  configOf,
  connectionsOf,
  exitOf,
  hasCondition,
  isGraph,
  isTrigger,
  locate,
  nested,
  topSteps,
} from "./structure";
import {
  type Connection,
  DEFAULT_EXIT,
  type Document,
  type ExitPlace,
  type Place,
  Refused,
  type Step,
  TOP,
  without,
} from "./types";

/** The place right after a step, in either form. */
export function placeAfter(document: Document, key: string): Place {
  const found = locate(document, key);
  if (!found) return { list: TOP, index: topSteps(document).length };
  if (found.list.owner !== null || !isGraph(document)) return { list: found.list, index: found.index + 1 };
  const index = connectionsOf(document).findIndex(
    (one) => one.from === key && exitOf(one) === DEFAULT_EXIT && !hasCondition(one),
  );
  return { from: key, exit: DEFAULT_EXIT, connection: index < 0 ? undefined : index };
}

/** The step needs a key of its own: see `freshKey`. A trigger joins the other triggers, whatever the place. */
export function insertStep(document: Document, place: Place, step: Step): Document {
  if (isTrigger(step)) return addTrigger(document, step);
  if ("from" in place) return insertOnExit(document, place, step);
  const isTop = place.list.owner === null;
  const index = Math.max(place.index, isTop ? afterTriggers(document) : 0);
  if (!isTop || !isGraph(document)) return updateList(document, place.list, (steps) => steps.toSpliced(index, 0, step));
  const before = topSteps(document)[Math.min(index, topSteps(document).length) - 1];
  if (before) return insertStep(document, placeAfter(document, before.key), step);
  const added = flatten([step], entryOf(document));
  return {
    ...document,
    steps: [...added.steps, ...document.steps],
    connections: [...added.connections, ...connectionsOf(document)],
  };
}

const afterTriggers = (document: Document) => topSteps(document).findLastIndex(isTrigger) + 1;

/** Where a subroutine in graph form begins. */
export function entryOf(graph: Document): string | undefined {
  const reached = new Set(connectionsOf(graph).map((one) => one.to));
  return topSteps(graph).find((step) => !reached.has(step.key))?.key;
}

function addTrigger(document: Document, trigger: Step): Document {
  const added = updateList(document, TOP, (steps) => steps.toSpliced(afterTriggers(document), 0, trigger));
  if (!isGraph(document)) return added;
  const other = topSteps(document).find(isTrigger);
  const first = other ? leaving(document, other.key, DEFAULT_EXIT).at(-1)?.to : entryOf(document);
  return first ? { ...added, connections: [...connectionsOf(document), link(trigger.key, first)] } : added;
}

function insertOnExit(graph: Document, { from, exit, connection }: ExitPlace, step: Step): Document {
  const all = connectionsOf(graph);
  const old = all[connection ?? -1];
  const added = flatten([step], old?.to);
  const retarget = (one: Connection) => (one === old ? { ...one, to: step.key } : one);
  const inherited = inheritedBy(graph, from, exit).map((one) => ({ ...retarget(one), type: exit }));
  const kept = inherited.length ? [...all, ...inherited] : all.map(retarget);
  const at = graph.steps.findIndex((one) => one?.key === from) + 1;
  return {
    ...graph,
    steps: graph.steps.toSpliced(at, 0, ...added.steps),
    connections: [...kept, ...(old ? [] : [link(from, step.key, exit)]), ...added.connections],
  };
}

/** Removes a step with all that is nested in it. What led to it leads to what followed it. */
export function removeStep(document: Document, key: string): Document {
  const found = locate(document, key);
  if (!found) return document;
  const { list, step, parents } = found;
  const owner = parents.at(-1);
  if (owner && list.name === "source")
    return updateStep(document, owner.key, { ...owner, config: without(configOf(owner), "source") });
  if (owner && stepsAt(document, list).length === 1) {
    const branches = nested(owner, "branches");
    if (list.branch !== undefined && Array.isArray(branches))
      return updateStep(document, owner.key, withNested(owner, "branches", branches.toSpliced(list.branch, 1)));
    // An arm left as `[]` would let a run go on after a rejection.
    if (list.name !== "steps") return updateStep(document, owner.key, without(owner, list.name));
  }
  const removed = updateList(document, list, (steps) => steps.filter((one) => one !== step));
  return owner || !isGraph(document) ? removed : { ...removed, connections: rejoined(document, key) };
}

function rejoined(graph: Document, key: string): Connection[] {
  const all = connectionsOf(graph);
  const onward = all.filter((one) => one.from === key);
  const plain = onward.filter((one) => !hasCondition(one));
  const next = plain.find((one) => exitOf(one) === DEFAULT_EXIT) ?? plain[0] ?? onward[0];
  const hasPaths = onward.some(hasCondition) && onward.every((one) => exitOf(one) === DEFAULT_EXIT);
  return all.flatMap((one) => {
    if (one.from === key) return [];
    if (one.to !== key) return [one];
    if (hasPaths && !hasCondition(one))
      return onward.map((path) => ({ ...without(path, "type"), ...one, to: path.to }));
    // A rejection whose last step is removed stops again, rather than joining the approved path.
    const joinsApproved =
      stopsWithoutOwn(graph, one.from, exitOf(one)) &&
      all.some((other) => other.from === one.from && other.to === next?.to);
    return next && !joinsApproved ? [{ ...one, to: next.to }] : [];
  });
}

/** `place` is as it is before the move. */
export function moveStep(document: Document, key: string, place: Place): Document {
  const found = locate(document, key);
  if (!found) return document;
  const anchor = "from" in place ? place.from : place.list.owner;
  if (allSteps({ steps: [found.step] }).some((step) => step.key === anchor))
    throw new Refused("A step cannot be moved into itself.");
  if ("list" in place && isSameList(place.list, found.list) && !(isGraph(document) && anchor === null)) {
    const index = Math.max(
      place.index - (place.index > found.index ? 1 : 0),
      anchor === null ? afterTriggers(document) : 0,
    );
    if (isTrigger(found.step)) return document;
    return updateList(document, place.list, (steps) => steps.toSpliced(found.index, 1).toSpliced(index, 0, found.step));
  }
  // A stand-in keeps the place while the step is taken out, which may shift indexes.
  const standIn = { key: "\0", type: "" };
  const emptied = removeStep(insertStep(document, place, standIn), key);
  return removeStep(insertStep(emptied, placeAfter(emptied, standIn.key), found.step), standIn.key);
}
