import type { Tone } from "../ui/values";
import type { Drawing, Line } from "./shapes";

/** What a page has to say about one step. */
export interface Mark {
  tone?: Tone;
  /** A word or two, such as "Added" or "12 waiting". */
  label?: string;
  count?: number;
  /** How many are open. */
  comments?: number;
  problems?: string[];
  dimmed?: boolean;
  /** For a run: the arm that it left by, such as "then" or "timed_out". Needed only where two arms lead to one step. */
  took?: string;
}

/** By step key. Where some steps are dimmed, the paths between the others are lit. */
export type Marks = Record<string, Mark | undefined>;

/** The lines that a run went along. Of a step's ways to steps that ran, it took the one to the earliest. */
export function litLines({ lines, steps }: Drawing, marks: Marks): Set<Line> {
  if (!Object.values(marks).some((mark) => mark?.dimmed)) return new Set();
  const ran = (key: string | null) => key === null || !markOf(marks, key)?.dimmed;
  const tops = new Map(steps.map(({ step, y }) => [step.key, y]));
  const depth = ({ way }: Line) => (way.to === null ? Number.MAX_VALUE : (tops.get(way.to) ?? 0));
  const open = lines.filter(({ way }) => ran(way.from) && ran(way.to) && way.note !== "never");
  const lit = open.filter(({ way }) => way.exit === "body");
  for (const [from, out] of Map.groupBy(
    open.filter(({ way }) => way.exit !== "body"),
    ({ way }) => way.from,
  )) {
    const { took, tone } = markOf(marks, from ?? "") ?? {};
    const named = out.filter(({ way }) => took && (way.arm?.name === took || way.exit === took));
    const possible = named.length ? named : out.filter(({ way }) => way.to !== null || tone === "good");
    const earliest = Math.min(...possible.map(depth));
    lit.push(...possible.filter((line) => depth(line) === earliest));
  }
  return new Set(lit);
}

/** A step's key may be any word, "constructor" included. */
export const markOf = (marks: Marks, key: string) => (Object.hasOwn(marks, key) ? marks[key] : undefined);
