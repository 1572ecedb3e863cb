import { updateStep } from "./lists";
import { allSteps, configOf, connectionsOf, findStep, isGraph, isTrigger, sourceOf } from "./structure";
import { type Document, isObject, Refused } from "./types";

const RESERVED = ["steps", "item", "index"];
// Names that mean something else in an expression, so a new step is not given one.
const TAKEN = [...RESERVED, "trigger", "event", "inputs", "vars", "links", "source", "email"];
const IDENTIFIER = /^[A-Za-z_]\w*$/;

/** A key that no step has, such as `send_email` or `send_email_2`. */
export function freshKey(document: Document, wanted: string): string {
  const base = wanted === "trigger" ? "start" : wanted.replace(/\W+/g, "_").slice(0, 90) || "step";
  const used = new Set([...TAKEN, ...allSteps(document).map((step) => step.key)]);
  let key = base;
  for (let number = 2; used.has(key); number++) key = `${base}_${number}`;
  return key;
}

/** Why the step `old` cannot be given this key, if it cannot. */
export function keyProblem(document: Document, old: string, key: string): string | undefined {
  const step = findStep(document, old);
  if (key === old) return undefined;
  if (!/^[\w-]{1,100}$/.test(key)) return "Use up to 100 letters, digits, _ and -.";
  if (RESERVED.includes(key) || (key === "trigger" && step && !isTrigger(step))) return `“${key}” is a reserved name.`;
  return findStep(document, key) ? "Another step has this name." : undefined;
}

/** Changes a key, with the connections and the references that name it. */
export function renameStep(document: Document, old: string, key: string): Document {
  const problem = keyProblem(document, old, key);
  if (problem) throw new Refused(problem);
  const step = findStep(document, old);
  if (!step || key === old) return document;
  // A source's key may be implied by its loop's, so it is written down before that changes.
  const source = sourceOf(step);
  const renamed = updateStep(document, old, { ...step, key, ...(source && { config: { ...configOf(step), source } }) });
  const swap = (name: string) => (name === old ? key : name);
  const connections = connectionsOf(document).map((one) => ({ ...one, from: swap(one.from), to: swap(one.to) }));
  return rewrite(isGraph(document) ? { ...renamed, connections } : renamed, old, key);
}

function rewrite(document: Document, old: string, key: string): Document {
  const member = IDENTIFIER.test(key) ? `.${key}` : `["${key}"]`;
  const name = old.replace(/[^\w]/g, "\\$&");
  const reference = new RegExp(
    `(?<![\\w.])(steps|links)(?:\\.${name}(?!\\w)|\\[\\s*["']${name}["']\\s*\\])` +
      `|(?<![\\w.])${name}(\\??\\.)(input|output)s(?!\\w)|"(?:\\\\.|[^"\\\\])*"|'(?:\\\\.|[^'\\\\])*'`,
    "g",
  );
  const inExpression = (text: string) =>
    text.replace(reference, (quoted, root?: string, dot?: string, side?: string) => {
      if (root) return root + member;
      if (!side || old === "trigger") return quoted;
      return IDENTIFIER.test(key) ? `${key}${dot}${side}s` : `steps${member}${dot}${side}`;
    });
  const inTemplate = (text: string) => text.replace(/\{\{.*?\}\}|\{%.*?%\}/gs, inExpression);

  // `isData` is true within an action's parameters, where a field called "condition" is only text.
  const visit = (value: unknown, field: string, isData: boolean, isExpression: boolean): unknown => {
    if (typeof value === "string") {
      if (!isData && field === "email_step") return value === old ? key : value;
      if (isExpression) return inExpression(inTemplate(value));
      return inTemplate(value);
    }
    if (Array.isArray(value)) return value.map((item) => visit(item, field, isData, isExpression));
    if (!isObject(value)) return value;
    const hasConditions = isData || WITH_CONDITIONS.includes(String(value.type));
    const entries = Object.entries(value).map(([inner, held]) => {
      const isNote = !isData && field !== "config" && inner === "description";
      if (isNote || (field === "config" && inner === "code")) return [inner, held];
      const data = isData || inner === "outputs" || (inner === "config" && !hasConditions);
      return [inner, visit(held, inner, data, !data && (field === "match" || EXPRESSIONS.includes(inner)))];
    });
    return Object.fromEntries(entries);
  };
  return visit(document, "", false, false) as Document;
}

const WITH_CONDITIONS = ["trigger", "condition", "wait_for_event", "do_until", "for_each", "group", "parallel"];
const EXPRESSIONS = ["condition", "until", "expressions", "field"];
