import {
  allArms,
  armList,
  armsOf,
  CONDITION_FIELDS,
  connectionsOf,
  exitOf,
  hasCondition,
  isGraph,
  isTrigger,
  locate,
  stopsAt,
  topSteps,
} from "./structure";
import { type Config, type Connection, DEFAULT_EXIT, type Document, Refused, type Step, without } from "./types";

export const link = (from: string, to: string, exit = DEFAULT_EXIT): Connection =>
  exit === DEFAULT_EXIT ? { from, to } : { from, to, type: exit };

/** A list's steps with their arms taken out, and the connections that mean the same. The last leads to `onward`. */
export function flatten(list: Step[], onward?: string): { steps: Step[]; connections: Connection[] } {
  const steps: Step[] = [];
  const connections: Connection[] = [];
  const visit = (some: Step[], after?: string) => {
    for (const [index, step] of some.entries()) {
      const next = some[index + 1]?.key ?? after;
      const arms = allArms(step).map((arm) => ({ ...arm, ...armList(step, arm) }));
      // An empty arm stays as written: `rejected: []` is what lets a run go on after a no.
      steps.push(without(step, ...arms.filter((arm) => arm.steps.length).map((arm) => arm.name)));
      for (const arm of arms) if (arm.steps[0]) connections.push(link(step.key, arm.steps[0].key, arm.exit));
      if (next !== undefined) connections.push(link(step.key, next));
      for (const arm of arms) visit(arm.steps, next);
    }
  };
  visit(list, onward);
  return { steps, connections };
}

/** The same automation in graph form. */
export function toGraph(document: Document): Document {
  if (isGraph(document)) return document;
  const triggers = topSteps(document).filter(isTrigger);
  const { steps, connections } = flatten(topSteps(document).filter((step) => !isTrigger(step)));
  const first = steps[0];
  const starts = first ? triggers.map((trigger) => link(trigger.key, first.key)) : [];
  if (starts.length + connections.length === 0) return document;
  return { ...document, steps: [...triggers, ...steps], connections: [...starts, ...connections] };
}

export const leaving = (document: Document, from: string, exit: string) =>
  connectionsOf(document).filter((one) => one.from === from && exitOf(one) === exit);

/** The keys of the steps from which a run can come to this one, and its own. */
function upstreamOf(graph: Document, key: string): Set<string> {
  const into = Map.groupBy(connectionsOf(graph), (one) => one.to);
  const found = new Set([key]);
  for (const to of found) for (const { from } of into.get(to) ?? []) found.add(from);
  return found;
}

/** Leads one way out of a step to another step. With no condition, it replaces the path that had none. */
export function connect(document: Document, from: string, exit: string, to: string, condition: Config = {}): Document {
  const graph = toGraph(document);
  refuseUnlessJoinable(graph, from, to);
  const connections = connectionsOf(graph);
  const added = { ...link(from, to, exit), ...condition };
  const inherited = inheritedBy(graph, from, exit).map((one) => ({ ...one, type: exit }));
  const paths = [...leaving(graph, from, exit), ...inherited];
  const replaced = hasCondition(added) ? undefined : paths.find((one) => !hasCondition(one));
  if (replaced?.to === to) return document;
  const all = [...connections, ...inherited];
  return {
    ...graph,
    connections: replaced ? all.map((one) => (one === replaced ? { ...one, to } : one)) : [...all, added],
  };
}

/** The default connections that serve an outcome. They no longer do once it has its own, so it then needs copies. */
export function inheritedBy(graph: Document, from: string, exit: string): Connection[] {
  const inherits = leaving(graph, from, exit).length === 0 && !stopsWithoutOwn(graph, from, exit);
  return inherits ? leaving(graph, from, DEFAULT_EXIT) : [];
}

export function stopsWithoutOwn(graph: Document, from: string, exit: string): boolean {
  const step = locate(graph, from)?.step;
  const arm = step && allArms(step).find((one) => one.exit === exit);
  return !!step && !!arm && stopsAt(step, arm);
}

function refuseUnlessJoinable(graph: Document, from: string, to: string) {
  const top = new Map(topSteps(graph).map((step) => [step.key, step]));
  const target = top.get(to);
  if (!target || !top.has(from))
    throw new Refused("Steps inside a loop, a group or side-by-side branches run in order, and cannot be connected.");
  if (isTrigger(target)) throw new Refused("A trigger starts a run, so nothing can lead to it.");
  if (upstreamOf(graph, from).has(to))
    throw new Refused("That would lead the run in a circle. To do steps again, put them in a Repeat step.");
}

/** Changes where one connection of a graph-form document leads, and its condition. */
export function editConnection(graph: Document, index: number, to: string, condition: Config): Document {
  const connections = connectionsOf(graph);
  const old = connections[index];
  if (!old) return graph;
  if (to !== old.to) refuseUnlessJoinable(graph, old.from, to);
  const changed = { ...without(old, ...CONDITION_FIELDS.filter((name) => !(name in condition))), to, ...condition };
  if (!hasCondition(changed) && leaving(graph, old.from, exitOf(old)).some((one) => one !== old && !hasCondition(one)))
    throw new Refused("Another path from here has no condition. A run takes one path, so this one needs a condition.");
  return { ...graph, connections: connections.with(index, changed) };
}

/** Cuts the path that leaves `from` by `exit` for `to`. Of several such, `index` says which connection. */
export function disconnect(document: Document, from: string, exit: string, to: string, index?: number): Document {
  const graph = toGraph(document);
  const all = connectionsOf(graph);
  const step = locate(graph, from)?.step;
  const isOwn = leaving(graph, from, exit).length > 0;
  const cut = all[index ?? -1] ?? leaving(graph, from, isOwn ? exit : DEFAULT_EXIT).find((one) => one.to === to);
  if (!step || !cut) throw new Refused("Steps inside a loop, a group or side-by-side branches always run in order.");
  let connections = all.filter((one) => one !== cut);
  const left = inheritedBy(graph, from, exit).filter((one) => one !== cut);
  if (left.length) connections = [...all, ...left.map((one) => ({ ...one, type: exit }))];
  else if (exit !== DEFAULT_EXIT && leaving(graph, from, exit).every((one) => one === cut)) {
    // The outcome would now take the default connections, so those go to the other outcomes that use them.
    const defaults = leaving(graph, from, DEFAULT_EXIT);
    const others = armsOf(step).filter(
      (arm) => arm.exit !== exit && !stopsAt(step, arm) && leaving(graph, from, arm.exit).length === 0,
    );
    if (!stopsWithoutOwn(graph, from, exit))
      connections = [
        ...connections.filter((one) => !defaults.includes(one)),
        ...others.flatMap((arm) => defaults.map((one) => ({ ...one, type: arm.exit }))),
      ];
  }
  // With no connections the steps would run top to bottom again.
  if (connections.length === 0) throw new Refused("This is the only path. Delete the step, or add another first.");
  return { ...graph, connections };
}
