import { configOf, type Step, stepSummary, stepTitle } from "../../document";
import type { Values } from "../../forms/values";
import { Time } from "../../ui/values";
import type { Summary } from "./shared";

export function triggerWords(trigger: Values): string {
  const step = { ...trigger, description: null } as Step;
  const { schedule, timezone, days_before, days_after } = configOf(step);
  if (schedule) return `${stepSummary(step)} (${timezone ?? "UTC"})`;
  const days = stepSummary({ ...step, config: { days_before, days_after } }).toLowerCase();
  return stepTitle(step) + (days && `, ${days}`);
}

export function Starts({ summary: { triggers, next_at } }: { summary: Summary }) {
  const [first, ...others] = triggers.map(triggerWords);
  return (
    <div>
      <div>{first ?? "When another automation calls it"}</div>
      <small className="quiet">
        {others.length > 0 && <span title={others.join("\n")}>and {others.length} more </span>}
        {next_at && (
          <>
            Next: <Time at={next_at} />
          </>
        )}
      </small>
    </div>
  );
}
