import type { Schemas } from "../../api/client";
import type { Mark, Marks } from "../../diagram/Diagram";
import { allSteps, type Document } from "../../document";
import type { Tone } from "../../ui/values";

type Tally = Schemas["StepTally"];

// What most needs to be seen comes first.
const STATUSES: [string, string, Tone][] = [
  ["error", "Failed", "bad"],
  ["outcome_unknown", "Outcome unknown", "warn"],
  ["running", "Waiting", "info"],
  ["success", "Done", "good"],
  ["skipped", "Skipped", "quiet"],
  ["cancelled", "Cut short", "quiet"],
];
const ARMS: Record<string, string> = { met: "then", not_met: "else" };

const urgency = ({ counts }: Tally) => STATUSES.findIndex(([status]) => counts[status]);

export function markOf(tally: Tally): Mark {
  const [status = "", label = "", tone] = STATUSES[urgency(tally)] ?? [];
  const total = Object.values(tally.counts).reduce((sum, count) => sum + count, 0);
  const way = tally.type === "wait_for_approval" && tally.left_by === "received" ? "approved" : tally.left_by;
  return {
    tone,
    label: total > 1 ? `${tally.counts[status]} of ${total} ${label.toLowerCase()}` : label,
    took: way ? (ARMS[way] ?? way) : undefined,
  };
}

export function marksOf(document: Document, path: Tally[]): Marks {
  const reached = new Map(path.map((tally) => [tally.key, markOf(tally)]));
  return Object.fromEntries(allSteps(document).map(({ key }) => [key, reached.get(key) ?? { dimmed: true }]));
}

/** The innermost step that went wrong or waits, or else the last. */
export function mostTelling(path: Tally[]): Tally | undefined {
  const latestFirst = [...path].reverse();
  return [0, 1, 2].map((rank) => latestFirst.find((tally) => urgency(tally) === rank)).find(Boolean) ?? path.at(-1);
}
