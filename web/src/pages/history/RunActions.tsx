import { AlarmClock, Check, type LucideIcon, OctagonX, RotateCw, TimerOff, X } from "lucide-react";
import { api, type Schemas } from "../../api/client";
import { counted } from "../../ui/values";
import { Confirmed } from "./Confirmed";

type Verb = Exclude<Schemas["Bulk"]["action"], "cancel">;

const VERBS: Record<Verb, { label: string; past: string; icon: LucideIcon; effect: string }> = {
  retry: {
    label: "Retry",
    past: "Retried",
    icon: RotateCw,
    effect: "The step that failed is done again, and the run goes on. No step that was done is repeated.",
  },
  wake: {
    label: "Wake",
    past: "Woke",
    icon: AlarmClock,
    effect: "The pause ends now, so the next steps may send or charge at once. Later steps come sooner too.",
  },
  time_out: {
    label: "Stop waiting",
    past: "Ended the wait of",
    icon: TimerOff,
    effect: "The wait ends as if its time were up, and the steps for that case are done at once.",
  },
  halt: {
    label: "Halt",
    past: "Halted",
    icon: OctagonX,
    effect: "A halted run ends where it stands, and sends nothing more. This cannot be undone.",
  },
  acknowledge: {
    label: "Acknowledge",
    past: "Acknowledged",
    icon: Check,
    effect: "Say that you have checked whether it went out. It is not sent again. Charges and cancellations go on.",
  },
  dismiss: {
    label: "Dismiss",
    past: "Dismissed",
    icon: X,
    effect: "A dismissed run stays in the history, and can still be retried from there.",
  },
};

export function RunAction({ verb, runId }: { verb: Verb; runId: string }) {
  const { label, past, icon, effect } = VERBS[verb];
  return (
    <Confirmed
      label={label}
      icon={icon}
      title={verb === "time_out" ? "Stop waiting?" : `${label} this run?`}
      danger={verb === "halt"}
      act={() => api.post("/runs/{run_id}/{action}", { path: { run_id: runId, action: verb } })}
      done={`${past} the run.`}
    >
      <p>{effect}</p>
    </Confirmed>
  );
}

interface BulkProps {
  verb: Verb;
  choice: Omit<Schemas["Bulk"], "action">;
  /** Which runs, such as "all failed runs". */
  which: string;
  after?: () => void;
}

export function BulkAction({ verb, choice, which, after }: BulkProps) {
  const { label, past, icon, effect } = VERBS[verb];
  return (
    <Confirmed
      label={choice.ids ? label : `${label} all`}
      icon={icon}
      title={`${label} ${which}?`}
      danger={verb === "halt"}
      act={async () => {
        const result = await api.post("/runs/bulk", { body: { action: verb, ...choice } });
        if (!result.done && result.refusals[0]) throw new Error(result.refusals[0].reason);
        return result;
      }}
      done={({ done, refused, refusals }) =>
        `${past} ${counted(done, "run")}.${refused ? ` Left ${refused} alone: ${refusals[0]?.reason}` : ""}`
      }
      after={after}
    >
      <p>{effect}</p>
    </Confirmed>
  );
}
