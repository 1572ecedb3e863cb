import { Time, toneOf } from "../../ui/values";
import type { Summary } from "./shared";

const SAID: Record<string, string> = { success: "succeeded", error: "failed", snoozed: "waiting" };

/** A bar for each run. Height tells them apart as well as colour does. */
export function Outcomes({ summary: { outcomes, last_run_at } }: { summary: Summary }) {
  if (!outcomes.length) return <span className="quiet">No runs yet</span>;
  const label = [...new Set(outcomes)]
    .map((status) => `${outcomes.filter((each) => each === status).length} ${SAID[status] ?? status}`)
    .join(", ");
  return (
    <div>
      <div className="outcomes" role="img" aria-label={`Latest runs: ${label}`} title={label}>
        {outcomes.map((status, place) => (
          <i key={place} className={toneOf(status)} />
        ))}
      </div>
      <small className="quiet">
        <Time at={last_run_at} />
      </small>
    </div>
  );
}
