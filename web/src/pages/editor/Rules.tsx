import { Plus, X } from "lucide-react";
import { useState } from "react";
import type { CatalogField } from "../../api/catalog";
import { type Config, isObject } from "../../document";
import { ValueInput } from "../../forms/ValueInput";
import { changed, isScalar } from "../../forms/values";
import { Button } from "../../ui/Button";
import { type Offer, useOffers } from "./Offers";

export type Group = Config & { rules: Config[] };

const OPERATORS: Record<string, string> = {
  eq: "is",
  neq: "is not",
  gt: "is more than",
  gte: "is at least",
  lt: "is less than",
  lte: "is at most",
  contains: "contains",
  not_contains: "does not contain",
  starts_with: "starts with",
  ends_with: "ends with",
  exists: "is set",
  not_exists: "is not set",
  is_empty: "is empty",
};
const ALIASES: Record<string, string> = { equals: "eq", has: "contains", lacks: "not_contains" };
const takesValue = (operator: string) => !["exists", "not_exists", "is_empty"].includes(operator);

const isRule = (rule: unknown) => isObject(rule) && typeof rule.field === "string" && isScalar(rule.value);

/** Whether the builder can show all of this. */
export const isGroup = (value: unknown): value is Group =>
  isObject(value) &&
  value.type == null &&
  Array.isArray(value.rules) &&
  value.rules.every((rule) => isRule(rule) || isGroup(rule));

export function newRule(offer?: Offer): Config {
  const operator = offer?.operators[0] ?? "eq";
  return { field: offer?.path ?? "", operator, value: offer?.type === "boolean" ? true : (offer?.choices[0] ?? "") };
}

interface Props<Value> {
  value: Value;
  /** With undefined once it is removed. */
  onChange: (value: Config | undefined) => void;
}

export function Rules({ value, onChange, depth = 0 }: Props<Group> & { depth?: number }) {
  const first = useOffers()?.[0];
  const setRules = (rules: Config[]) => onChange(rules.length ? { ...value, rules } : undefined);
  const put = (index: number) => (rule?: Config) => setRules(value.rules.toSpliced(index, 1, ...(rule ? [rule] : [])));
  return (
    <div className={depth ? "rules inner" : "rules"}>
      {(value.rules.length > 1 || depth > 0) && (
        <select
          aria-label="Which rules must hold"
          value={String(value.match ?? "all")}
          onChange={(event) => onChange({ ...value, match: event.target.value })}
        >
          <option value="all">All of these</option>
          <option value="any">Any of these</option>
        </select>
      )}
      {value.rules.map((rule, index) =>
        isGroup(rule) ? (
          <Rules key={index} value={rule} onChange={put(index)} depth={depth + 1} />
        ) : (
          <Rule key={`${index} of ${value.rules.length}`} value={rule} onChange={put(index)} />
        ),
      )}
      <div className="row">
        <Button kind="ghost" icon={Plus} onClick={() => setRules([...value.rules, newRule(first)])}>
          Add a rule
        </Button>
        {depth < 2 && (
          <Button
            kind="ghost"
            icon={Plus}
            onClick={() => setRules([...value.rules, { match: "any", rules: [newRule(first)] }])}
          >
            Add a group
          </Button>
        )}
      </div>
    </div>
  );
}

function Rule({ value: rule, onChange }: Props<Config>) {
  const offers = useOffers() ?? [];
  const [isTyped, setTyped] = useState(false);
  const path = String(rule.field);
  const name = path.replace(/^(trigger\.inputs|trigger|event)\./, "");
  const spellings = [path, ...(path.startsWith("trigger") ? [] : [`event.${name}`]), `trigger.${name}`];
  const offer = spellings.map((one) => offers.find((each) => each.path === one)).find(Boolean);
  const operator = ALIASES[String(rule.operator)] ?? String(rule.operator);
  const type = offer && !["array", "object"].includes(offer.type) ? offer.type : "any";
  const field: CatalogField = { name: "value", type, choices: offer?.choices };
  const isOther = isTyped || !offer;

  return (
    <fieldset className="rule" aria-label="Rule">
      <select
        aria-label="Field"
        value={isOther ? "" : offer.path}
        onChange={(event) => {
          const picked = offers.find((each) => each.path === event.target.value);
          setTyped(!picked);
          if (picked) onChange(newRule(picked));
        }}
      >
        {[...Map.groupBy(offers, (each) => each.group)].map(([group, own]) => (
          <optgroup key={group} label={group}>
            {own.map((each) => (
              <option key={each.path} value={each.path}>
                {each.label}
              </option>
            ))}
          </optgroup>
        ))}
        <option value="">Another field…</option>
      </select>
      <Button kind="ghost" icon={X} aria-label="Remove this rule" onClick={() => onChange(undefined)} />
      {isOther && (
        <input
          aria-label="Path of the field"
          placeholder="Such as contact.properties.plan"
          value={path}
          onFocus={() => setTyped(true)}
          onChange={(event) => onChange({ ...rule, field: event.target.value })}
        />
      )}
      <div className="rule-test">
        <select
          aria-label="Comparison"
          value={operator}
          onChange={({ target }) =>
            onChange(
              changed(rule, {
                operator: target.value,
                value: takesValue(target.value) ? (rule.value ?? "") : undefined,
              }),
            )
          }
        >
          {[...new Set([...(offer?.operators ?? Object.keys(OPERATORS)), operator])].map((each) => (
            <option key={each} value={each}>
              {OPERATORS[each] ?? each}
            </option>
          ))}
        </select>
        {takesValue(operator) && (
          <ValueInput
            field={field}
            label="Value"
            value={rule.value === "" ? undefined : rule.value}
            onChange={(next) => onChange({ ...rule, value: next ?? "" })}
          />
        )}
      </div>
    </fieldset>
  );
}
