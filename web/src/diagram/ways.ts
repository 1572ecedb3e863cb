import { entryOf } from "../document/edits";
import {
  type Arm,
  allArms,
  armList,
  armsOf,
  bodiesOf,
  connectionsOf,
  exitOf,
  hasCondition,
  isGraph,
  isTrigger,
  type StepList,
  stopsAt,
  topSteps,
} from "../document/structure";
import { type Connection, DEFAULT_EXIT, type Document, type Place, type Step, TOP } from "../document/types";

/** One line of the diagram: a way by which a run leaves a step, or enters a body. */
export interface Way {
  /** Null where a subroutine begins. */
  from: string | null;
  /** A connection's type, or "body" for the way into a container. */
  exit: string;
  /** Null where the run, or the body, ends. */
  to: string | null;
  arm?: Arm;
  /** The connection, if it has a condition. */
  guard?: Connection;
  /** "otherwise": no condition held. "stops": as a stop step does. "never": no run goes this way. */
  note?: "otherwise" | "failure" | "stops" | "never";
  /** Where a step that is added on it goes. */
  place?: Place;
}

export interface Ways {
  start?: Way;
  out: Map<Step, Way[]>;
  /** For each container, the way into each of its bodies. */
  into: Map<Step, Way[]>;
  /** In a list, the stretch below the point where a step's arms have rejoined. */
  joined: Map<Step, Way>;
}

const goesOnAfterFailure = (step: Step) => step.on_error != null && step.on_error !== "stop";

/** The same paths as the server's definition/wiring.py gives, for a document in either form. */
export function waysOf(document: Document): Ways {
  const ways: Ways = { out: new Map(), into: new Map(), joined: new Map() };
  const top = topSteps(document);
  const triggers = top.filter(isTrigger);
  const others = top.filter((step) => !isTrigger(step));
  const first = (isGraph(document) ? entryOf(document) : others[0]?.key) ?? null;
  const place = { list: TOP, index: triggers.length };
  if (triggers.length === 0) ways.start = { from: null, exit: DEFAULT_EXIT, to: first, place };
  if (isGraph(document)) {
    wireGraph(ways, document);
  } else {
    for (const step of triggers) ways.out.set(step, [{ from: step.key, exit: DEFAULT_EXIT, to: first, place }]);
    wireList(ways, { list: TOP, steps: top }, null);
  }
  return ways;
}

function wireList(ways: Ways, { list, steps }: StepList, onward: string | null) {
  let to = onward;
  for (const [index, step] of [...steps.entries()].reverse()) {
    if (isTrigger(step) && list.owner === null) continue;
    const from = step.key;
    const out = armsOf(step).map((arm): Way => {
      const inner = armList(step, arm);
      wireList(ways, inner, to);
      const way = { from, exit: arm.exit, arm, place: { list: inner.list, index: 0 } };
      return stopsAt(step, arm) ? { ...way, to: null, note: "stops" } : { ...way, to: inner.steps[0]?.key ?? to };
    });
    const next = { from, exit: DEFAULT_EXIT, to };
    if (step.type === "stop") {
      if (index < steps.length - 1) out.push({ ...next, note: "never" });
    } else if (out.length === 0) out.push({ ...next, place: { list, index: index + 1 } });
    else if (goesOnAfterFailure(step)) out.push({ ...next, note: "failure" });
    // At the end of an arm, the lines go straight on to where the outer arms rejoin.
    const rejoins = index < steps.length - 1 || ["steps", "branches"].includes(list.name);
    if (out[0]?.arm && rejoins) ways.joined.set(step, { ...next, exit: "joined", place: { list, index: index + 1 } });
    ways.out.set(step, out);
    wireBodies(ways, step);
    to = from;
  }
}

function wireBodies(ways: Ways, step: Step) {
  const bodies = bodiesOf(step);
  const into = bodies.map((body): Way => {
    wireList(ways, body, null);
    return { from: step.key, exit: "body", to: body.steps[0]?.key ?? null, place: { list: body.list, index: 0 } };
  });
  if (bodies.length) ways.into.set(step, into);
}

function wireGraph(ways: Ways, graph: Document) {
  const top = topSteps(graph);
  const keys = new Set(top.map((step) => step.key));
  const numbered = connectionsOf(graph).map((connection, index) => ({ connection, index }));
  const byOrigin = Map.groupBy(numbered, ({ connection }) => connection.from);
  for (const step of top) {
    const from = step.key;
    const own = (exit: string) =>
      (byOrigin.get(from) ?? []).filter(({ connection }) => exitOf(connection) === exit && keys.has(connection.to));
    const defaults = own(DEFAULT_EXIT);
    const along = (exit: string, paths: typeof numbered, arm?: Arm): Way[] => {
      const guarded = paths.filter(({ connection }) => hasCondition(connection));
      const plain = paths.filter(({ connection }) => !hasCondition(connection));
      return [...guarded, ...(plain.length ? plain : [undefined])].map((path) => ({
        from,
        exit,
        arm,
        to: path?.connection.to ?? null,
        place: { from, exit, connection: path?.index },
        ...(path && hasCondition(path.connection)
          ? { guard: path.connection }
          : guarded.length && { note: "otherwise" }),
      }));
    };
    const typed = allArms(step).filter((arm) => own(arm.exit).length);
    const onlySplits =
      step.type === "condition" &&
      !hasCondition(step.config ?? {}) &&
      !typed.length &&
      defaults.some(({ connection }) => hasCondition(connection));
    const arms = onlySplits ? [] : allArms(step).filter((arm) => typed.includes(arm) || armsOf(step).includes(arm));
    const out = arms.flatMap((arm): Way[] => {
      if (typed.includes(arm)) return along(arm.exit, own(arm.exit), arm);
      if (stopsAt(step, arm)) return along(arm.exit, [], arm).map((way) => ({ ...way, note: "stops" }));
      return along(arm.exit, defaults, arm);
    });
    const usesDefault = arms.some((arm) => !typed.includes(arm) && !stopsAt(step, arm));
    const next = along(DEFAULT_EXIT, defaults);
    if (step.type !== "stop" && arms.length === 0) out.push(...next);
    else if (arms.length && goesOnAfterFailure(step))
      out.push(...next.map((way): Way => ({ ...way, note: "failure" })));
    else if (!usesDefault) out.push(...next.filter((way) => way.to).map((way): Way => ({ ...way, note: "never" })));
    ways.out.set(step, out);
    wireBodies(ways, step);
  }
  // A way that no run takes is drawn only where its step would otherwise seem to have nothing leading to it.
  const reached = new Set([...ways.out.values()].flat().flatMap((way) => (way.note === "never" ? [] : way.to)));
  for (const step of top)
    ways.out.set(step, ways.out.get(step)?.filter((way) => way.note !== "never" || !reached.has(way.to)) ?? []);
}
