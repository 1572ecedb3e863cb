import type { ReactNode } from "react";
import { toJson } from "../api/json";

export type Tone = "good" | "bad" | "warn" | "info" | "quiet";

const TONES: Record<Tone, string[]> = {
  good: ["success", "started", "active", "sent", "paid", "approved", "signed", "completed", "succeeded"],
  bad: ["error", "failed", "broken", "overdue", "permanent", "unauthorized"],
  warn: ["outcome_unknown", "missed", "hold", "held", "loop_guard", "ineligible", "test_inbox"],
  info: ["running", "snoozed", "defer", "issued", "scheduled"],
  quiet: [],
};
const LABELS: Record<string, string> = { snoozed: "Waiting", test_inbox: "Not delivered" };

/** `send_email` and `amountDue` as "Send email" and "Amount due". */
export function words(name: string): string {
  const spaced = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_.]/g, " ")
    .toLowerCase();
  const named = spaced.replace(/\b(id|url|crm|sms|http|smtp|html|api)\b/g, (short) => short.toUpperCase());
  return named.charAt(0).toUpperCase() + named.slice(1);
}

/** "1 run", "1,200 runs". */
export const counted = (count: number, noun: string, between = "") =>
  `${count.toLocaleString()} ${between}${noun}${count === 1 ? "" : "s"}`;

export const toneOf = (status: string) =>
  (Object.keys(TONES) as Tone[]).find((tone) => TONES[tone].includes(status)) ?? "quiet";

export const Badge = ({ tone = "quiet", children }: { tone?: Tone; children: ReactNode }) => (
  <span className={`badge ${tone}`}>{children}</span>
);

export const Status = ({ is }: { is: string }) => <Badge tone={toneOf(is)}>{LABELS[is] ?? words(is)}</Badge>;

/** In the reader's own zone. The exact instant is in its tooltip. */
export function Time({ at }: { at: string | null | undefined }) {
  if (!at) return null;
  const moment = new Date(at);
  const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return (
    <time dateTime={at} title={at}>
      {moment.toLocaleString([], { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" })}
    </time>
  );
}

export const JsonView = ({ value }: { value: unknown }) => <pre className="code">{toJson(value, 2)}</pre>;

/** Labels and values. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value != null && value !== "" && value !== false)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
