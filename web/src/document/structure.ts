import {
  type Config,
  type Connection,
  DEFAULT_EXIT,
  type Document,
  isObject,
  type ListRef,
  type Step,
  TOP,
} from "./types";

/** One outcome of a branching step: `name` is its list in list form, and `exit` its connection's type in graph form. */
export interface Arm {
  name: string;
  exit: string;
  label: string;
}

const arm = (name: string, label: string, exit = name): Arm => ({ name, exit, label });
const received = (label: string) => arm("received", label, "event_received");
const TIMED_OUT = arm("timed_out", "Timed out", "timeout");
const ARMS = new Map<string, Arm[]>([
  ["condition", [arm("then", "Yes", "condition_met"), arm("else", "No", "condition_not_met")]],
  ["wait_for_event", [received("It happened"), TIMED_OUT]],
  ["wait_for_form", [received("Answered"), TIMED_OUT]],
  ["wait_for_latch", [received("All ended"), TIMED_OUT]],
  ["wait_for_approval", [arm("approved", "Approved"), arm("rejected", "Rejected"), TIMED_OUT]],
  ["split", [..."abcd"].map((name) => arm(name, name.toUpperCase()))],
]);
export const CONDITION_FIELDS = ["condition", "match", "rules"];

export const configOf = (step: Step): Config => (isObject(step.config) ? step.config : {});
export const isTrigger = (step: Step) => step.type === "trigger";
export const isContainer = (step: Step) => ["for_each", "do_until", "group", "parallel"].includes(step.type);
export const hasCondition = (holder: Config) => CONDITION_FIELDS.some((name) => holder[name] != null);
export const exitOf = (connection: Connection) => connection.type ?? DEFAULT_EXIT;
export const connectionsOf = (document: Document): Connection[] =>
  Array.isArray(document.connections) ? document.connections.filter(isObject) : [];
export const isGraph = (document: Document) => connectionsOf(document).length > 0;

const isStep = (value: unknown): value is Step =>
  isObject(value) && typeof value.key === "string" && typeof value.type === "string";
const stepsIn = (value: unknown): Step[] => (Array.isArray(value) ? value.filter(isStep) : []);
export const topSteps = (document: Document) => stepsIn(document.steps);

/** Every arm that a step of this type can have. */
export const allArms = (step: Step) => ARMS.get(step.type) ?? [];

/** The arms worth showing: a split's unused variants are left out. */
export function armsOf(step: Step): Arm[] {
  if (step.type !== "split") return allArms(step);
  const weights = weightsOf(step);
  return allArms(step).filter(({ name }) => name in weights || stepsIn(step[name]).length > 0);
}

export function weightsOf(split: Step): Config {
  const { weights } = configOf(split);
  return isObject(weights) ? weights : { a: 1, b: 1 };
}

/** An approval's run stops on a no or a timeout, unless that arm is written, even as an empty list. */
export const stopsAt = (step: Step, { name }: Arm) =>
  step.type === "wait_for_approval" && name !== "approved" && step[name] == null;

/** A body may be written beside `config` or inside it. */
export const isInConfig = (step: Step, name: string) =>
  isContainer(step) && step[name] == null && configOf(step)[name] != null;
export const nested = (step: Step, name: string) => (isInConfig(step, name) ? configOf(step)[name] : step[name]);

export interface StepList {
  list: ListRef;
  steps: Step[];
}

export function bodiesOf(step: Step): StepList[] {
  const owner = step.key;
  if (!isContainer(step)) return [];
  if (step.type !== "parallel") return [{ list: { owner, name: "steps" }, steps: stepsIn(nested(step, "steps")) }];
  const branches = nested(step, "branches");
  return (Array.isArray(branches) ? branches : []).map((steps, branch) => ({
    list: { owner, name: "branches", branch },
    steps: stepsIn(steps),
  }));
}

export const armList = (step: Step, { name }: Arm): StepList => ({
  list: { owner: step.key, name },
  steps: stepsIn(step[name]),
});

/** A step's arms, then its bodies. */
export const listsOf = (step: Step) => [...allArms(step).map((one) => armList(step, one)), ...bodiesOf(step)];

/** The action that a `do_until` runs before each check, with its key filled in. */
export function sourceOf(step: Step): Step | undefined {
  const { source } = configOf(step);
  if (step.type !== "do_until" || !isObject(source)) return undefined;
  const keyed = { ...source, key: source.key ?? `${step.key}_source` };
  return isStep(keyed) ? keyed : undefined;
}

export interface Found {
  step: Step;
  /** For a loop's source, its name is "source". */
  list: ListRef;
  index: number;
  /** The steps whose arms or bodies hold it, outermost first. */
  parents: Step[];
}

/** Every step at any depth, in the order written. */
export function walk(document: Pick<Document, "steps">): Found[] {
  const found: Found[] = [];
  const visit = ({ list, steps }: StepList, parents: Step[]) => {
    for (const [index, step] of steps.entries()) {
      found.push({ step, list, index, parents });
      const source = sourceOf(step);
      if (source) visit({ list: { owner: step.key, name: "source" }, steps: [source] }, [...parents, step]);
      for (const inner of listsOf(step)) visit(inner, [...parents, step]);
    }
  };
  visit({ list: TOP, steps: stepsIn(document.steps) }, []);
  return found;
}

export const allSteps = (document: Pick<Document, "steps">) => walk(document).map(({ step }) => step);
export const locate = (document: Document, key: string) => walk(document).find(({ step }) => step.key === key);
export const findStep = (document: Document, key: string) => locate(document, key)?.step;
