import type { Schemas } from "../../api/client";
import type { Marks } from "../../diagram/marks";
import { labelOf } from "../../forms/FieldsForm";

export type Problem = Pick<Schemas["DocumentProblem"], "message" | "step">;

const SETTING = /^'(\w+)' (?=is required|is not valid|must |needs )/;
const LACKING = /^(?:('\w+') is required|[\w ]+ needs ('\w+'(?: or '\w+')*))$/;

/** With a setting called by its label on the form. */
export function inWords(message: string): string {
  const wanted = LACKING.exec(message);
  const labels = (wanted?.[1] ?? wanted?.[2])?.split(" or ").map((name) => labelOf(name.slice(1, -1)));
  if (labels) return `Fill in ${new Intl.ListFormat("en", { type: "disjunction" }).format(labels)}`;
  if (/^'(steps|branches)' needs at least one step/.test(message)) return "It needs at least one step";
  const named = message.replace(SETTING, (_, name) => `${labelOf(name)} `);
  return named.charAt(0).toUpperCase() + named.slice(1);
}

export function marksOf(problems: Problem[]): Marks {
  const byStep = [...Map.groupBy(problems, (problem) => problem.step ?? "")];
  return Object.fromEntries(byStep.map(([key, own]) => [key, { problems: own.map((one) => inWords(one.message)) }]));
}

export const byField = (problems: Problem[]): Record<string, string | undefined> =>
  Object.fromEntries(problems.map(({ message }) => [SETTING.exec(message)?.[1] ?? "", inWords(message)]));
