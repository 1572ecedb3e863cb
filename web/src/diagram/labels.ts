import { weightsOf } from "../document/structure";
import type { Step } from "../document/types";
import { conditionInWords } from "../document/wording";
import type { Way } from "./ways";

const NOTES = { otherwise: "Otherwise", failure: "If it fails", never: "Never reached", stops: "" };

/** What is written on a way, such as "Yes" or "If seats is at least 50". Most have nothing. */
export function wayLabel(way: Way, from?: Step): string {
  const arm = way.arm && from?.type === "split" ? variantLabel(from, way.arm.name) : way.arm?.label;
  return [arm, way.note && NOTES[way.note], way.guard && `If ${conditionInWords(way.guard)}`]
    .filter(Boolean)
    .join(" · ");
}

function variantLabel(split: Step, name: string): string {
  const weights = weightsOf(split);
  const total = Object.values(weights).reduce((sum: number, weight) => sum + Number(weight), 0);
  return name.toUpperCase() + (total > 0 ? ` · ${Math.round((100 * Number(weights[name] ?? 0)) / total)}%` : "");
}
