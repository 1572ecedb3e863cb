import { configOf, isInConfig, listsOf, locate, nested, sourceOf, topSteps } from "./structure";
import { type Document, isObject, type ListRef, type Step, without } from "./types";

/** Replaces one step, at any depth. To change a key, use `renameStep`. */
export function updateStep(document: Document, key: string, change: Step | ((step: Step) => Step)): Document {
  const found = locate(document, key);
  if (!found) return document;
  const changed = typeof change === "function" ? change(found.step) : change;
  if (found.list.name === "source")
    return updateStep(document, found.list.owner ?? "", (loop) => withSource(loop, changed));
  return updateList(document, found.list, (steps) => steps.map((step) => (step === found.step ? changed : step)));
}

export function updateList(document: Document, list: ListRef, change: (steps: Step[]) => Step[]): Document {
  const changed = (steps: unknown) => change(Array.isArray(steps) ? steps : []);
  if (list.owner === null) return { ...document, steps: changed(document.steps) };
  return updateStep(document, list.owner, (owner) => {
    const held = nested(owner, list.name);
    if (list.branch === undefined) return withNested(owner, list.name, changed(held));
    const branches: unknown[] = Array.isArray(held) ? [...held] : [];
    const at = Math.min(list.branch, branches.length);
    branches[at] = changed(branches[at]);
    return withNested(owner, list.name, branches);
  });
}

export function stepsAt(document: Document, list: ListRef): Step[] {
  if (list.owner === null) return topSteps(document);
  const owner = locate(document, list.owner)?.step;
  return (owner && listsOf(owner).find((held) => isSameList(held.list, list))?.steps) ?? [];
}

export const isSameList = (a: ListRef, b: ListRef) => a.owner === b.owner && a.name === b.name && a.branch === b.branch;

export const withNested = (step: Step, name: string, value: unknown): Step =>
  isInConfig(step, name) ? { ...step, config: { ...configOf(step), [name]: value } } : { ...step, [name]: value };

function withSource(loop: Step, source: Step): Step {
  const written = configOf(loop).source;
  const keyIsImplied = isObject(written) && written.key == null && source.key === sourceOf(loop)?.key;
  return { ...loop, config: { ...configOf(loop), source: keyIsImplied ? without(source, "key") : source } };
}
