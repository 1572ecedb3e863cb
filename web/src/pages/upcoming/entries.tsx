import { Ban, CreditCard, Mail, MessageSquare } from "lucide-react";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";

export type Entry = Schemas["Upcoming"]["data"][number];
export type Kind = NonNullable<Entry["kind"]>;

export const KINDS = {
  emails: { noun: "email", icon: Mail },
  texts: { noun: "text", icon: MessageSquare },
  charges: { noun: "charge", icon: CreditCard },
  cancellations: { noun: "cancellation", icon: Ban },
} as const;

export const nounOf = ({ kind }: Entry) => (kind ? KINDS[kind].noun : "message");

/** The amount keeps all its digits, since Intl takes decimal text. */
function amountOf({ amount, currency }: Entry) {
  if (amount == null) return "";
  try {
    const format = new Intl.NumberFormat([], {
      style: "currency",
      currency: currency ?? "",
      maximumFractionDigits: 20,
    });
    return format.format(String(amount) as unknown as number);
  } catch {
    return `${amount} ${currency ?? ""}`;
  }
}

export function titleOf(entry: Entry): string {
  if (entry.kind === "charges")
    return ["Charge", amountOf(entry), entry.subject && `for ${entry.subject}`].filter(Boolean).join(" ");
  if (entry.kind === "cancellations") return `Cancel ${entry.subject ?? "the subscription"}`;
  return entry.subject ?? (entry.kind === "emails" ? "An email" : `A ${nounOf(entry)}`);
}

export function What({ entry }: { entry: Entry }) {
  const Icon = KINDS[entry.kind ?? "emails"].icon;
  return (
    <Link className="what" href={`/runs/${entry.run_id}`}>
      <Icon role="img" aria-label={nounOf(entry)} />
      {titleOf(entry)}
    </Link>
  );
}
