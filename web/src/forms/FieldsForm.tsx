import { useState } from "react";
import type { CatalogField } from "../api/catalog";
import { Field } from "../ui/Field";
import { words } from "../ui/values";
import { Prose } from "./Prose";
import { ValueInput } from "./ValueInput";
import { changed, type Values } from "./values";
import "./forms.css";

const LABELS: Record<string, string> = {
  cta: "Button link",
  template_id: "Template",
  topic_id: "Topic",
  segment_id: "Segment",
  max_parallel: "Items at once",
  max_iterations: "Most rounds",
  max_concurrent_runs: "Most runs at once",
};

export const labelOf = (name: string) => (Object.hasOwn(LABELS, name) && LABELS[name]) || words(name);

interface Props {
  fields: readonly CatalogField[];
  /** Values that have no field are kept. An emptied field is removed. */
  value: Values;
  onChange: (value: Values) => void;
  /** Optional fields to show unfolded, in this order, or all of them. */
  open?: readonly string[] | "all";
  errors?: Record<string, string | undefined>;
}

/** Required fields come first. The optional ones are folded, unless they had a value when the form opened. */
export function FieldsForm({ fields, value, onChange, open = [], errors }: Props) {
  const [given] = useState(() => Object.keys(value));
  const required = fields.filter((field) => field.required);
  const named = (names: readonly string[]) => names.flatMap((name) => fields.filter((field) => field.name === name));
  const shown = new Set([...required, ...(open === "all" ? fields : named([...open, ...given]))]);
  const folded = fields.filter((field) => !shown.has(field));

  const input = (field: CatalogField) => (
    <Field
      key={field.name}
      label={labelOf(field.name)}
      hint={field.description && <Prose text={field.description} />}
      error={errors?.[field.name]}
    >
      <ValueInput
        field={field}
        label={labelOf(field.name)}
        aria-required={field.required}
        value={value[field.name]}
        onChange={(next) => onChange(changed(value, { [field.name]: next }))}
      />
    </Field>
  );

  if (!fields.length) return null;
  return (
    <div className="stack">
      {[...shown].map(input)}
      {folded.length > 0 && (
        <details className="more-settings" open={folded.some((field) => errors?.[field.name]) || undefined}>
          <summary>More settings</summary>
          <div className="stack">{folded.map(input)}</div>
        </details>
      )}
    </div>
  );
}
