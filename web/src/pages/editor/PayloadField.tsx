import { useState } from "react";
import { StructuredInput } from "../../forms/StructuredInput";
import { Field } from "../../ui/Field";
import { words } from "../../ui/values";

const OTHER = " ";

interface Props {
  label: string;
  hint: string;
  /** What choosing nothing means. */
  none: string;
  names: string[];
  value: unknown;
  onChange: (value: unknown) => void;
}

/** One of a payload's known fields, or whatever else is written. */
export function PayloadField({ label, hint, none, names, value, onChange }: Props) {
  const [isTyped, setTyped] = useState(false);
  const isOther = isTyped || (value != null && !names.includes(value as string));
  return (
    <div className="structured">
      <Field label={label} hint={hint}>
        <select
          value={isOther ? OTHER : String(value ?? "")}
          onChange={({ target }) => {
            setTyped(target.value === OTHER);
            if (target.value !== OTHER) onChange(target.value || undefined);
          }}
        >
          <option value="">{none}</option>
          {[...new Set(names)].map((name) => (
            <option key={name} value={name}>
              {words(name)}
            </option>
          ))}
          <option value={OTHER}>Something else…</option>
        </select>
      </Field>
      {isOther && (
        <StructuredInput
          field={{ name: "path", type: "any" }}
          label={`${label}: field`}
          refer="never"
          value={value}
          onChange={(next) => {
            setTyped(true);
            onChange(next);
          }}
        />
      )}
    </div>
  );
}
