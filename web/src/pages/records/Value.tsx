import type { ReactNode } from "react";
import { Link } from "wouter";
import { useGet } from "../../api/hooks";
import { isValues, type Values } from "../../forms/values";
import { Facts, Status, Time, words } from "../../ui/values";
import { addressOf, nameOf, textOf } from "./stored";

const REFERS =
  /^(?:billing_)?(account|contact|location|invoice|subscription|job|estimate|lead|quote|review)(?:Id|_id)$/;
const MONEY = /^(amount|amountPaid|amountDue|total|acv|arr|mrr)$/;
const HIDDEN = ["id", "version", "created_at", "updated_at", "properties", "unsubscribed"];

export const labelOf = (name: string) => words(REFERS.test(name) ? name.replace(/(Id|_id)$/, "") : name);

/** Another record, by its name. */
export function Named({ kind, id }: { kind: string; id: string }) {
  const found = useGet("/records/{kind}/{record_id}", { path: { kind, record_id: id } }).data;
  if (!found) return id;
  return kind === "location" ? nameOf(found) : <Link href={addressOf(kind, id)}>{nameOf(found)}</Link>;
}

function plain(value: unknown): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) return value.map(plain).join(", ");
  if (!isValues(value)) return textOf(value);
  return Object.entries(value)
    .flatMap(([name, part]) => (part == null ? [] : `${name}: ${plain(part)}`))
    .join("; ");
}

export function shown(record: Values, name: string): ReactNode {
  const text = plain(record[name]);
  const kind = REFERS.exec(name)?.[1];
  if (!text) return null;
  if (kind) return <Named kind={kind} id={text} />;
  if (name === "status") return <Status is={text} />;
  if (MONEY.test(name) && typeof record.currency === "string")
    // Given as text, the amount keeps all its digits.
    return new Intl.NumberFormat([], { style: "currency", currency: record.currency }).format(
      text as unknown as number,
    );
  if (!/(Date|At|_at|End|Start)$/.test(name) || Number.isNaN(Date.parse(text))) return text;
  if (text.length > "2027-03-01".length) return <Time at={text} />;
  return new Date(`${text}T00:00`).toLocaleDateString([], { dateStyle: "medium" });
}

export function Details({ record }: { record: Values }) {
  const own = Object.keys(record).filter((name) => !HIDDEN.includes(name));
  const properties = Object.entries(isValues(record.properties) ? record.properties : {});
  return (
    <>
      <Facts of={Object.fromEntries([...own, "id"].map((name) => [labelOf(name), shown(record, name)]))} />
      {properties.length > 0 && (
        <>
          <h3>Your own fields</h3>
          <Facts of={Object.fromEntries(properties.map(([name, value]) => [name, plain(value)]))} />
        </>
      )}
    </>
  );
}
