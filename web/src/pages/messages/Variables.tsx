import { Plus, X } from "lucide-react";
import { parseJson, toJson } from "../../api/json";
import { Button } from "../../ui/Button";
import { Input, Select } from "../../ui/inputs";

export interface Variable {
  key?: string;
  type?: string;
  fallback_value?: unknown;
}

const TYPES = { string: "Text", number: "Number", boolean: "True or false", list: "List", object: "Object" };

const asText = (value: unknown) => (value == null || typeof value === "string" ? (value ?? "") : toJson(value));

/** A fallback is typed as text. One that does not fit its type stays so, and the server says why. */
export function declared(variable: Variable): Variable {
  const { type, fallback_value: typed } = variable;
  if (typeof typed !== "string" || type === "string") return variable;
  try {
    return { ...variable, fallback_value: parseJson(typed) };
  } catch {
    return variable;
  }
}

interface Props {
  value: Variable[];
  readOnly: boolean;
  onChange: (value: Variable[]) => void;
}

export function Variables({ value, readOnly, onChange }: Props) {
  const change = (at: number, part: Variable) =>
    onChange(value.map((each, n) => (n === at ? { ...each, ...part } : each)));
  return (
    <fieldset className="choices" disabled={readOnly}>
      <legend>Variables</legend>
      {value.map((variable, at) => (
        <div key={at} className="template-variable">
          <Input label="Key" value={variable.key ?? ""} onChange={(event) => change(at, { key: event.target.value })} />
          <Select
            label="Type"
            value={variable.type}
            options={Object.entries(TYPES)}
            onChange={(event) => change(at, { type: event.target.value })}
          />
          <Input
            label="Fallback"
            value={asText(variable.fallback_value)}
            onChange={(event) => change(at, { fallback_value: event.target.value || null })}
          />
          <Button
            kind="ghost"
            icon={X}
            aria-label="Remove variable"
            onClick={() => onChange(value.filter((_, n) => n !== at))}
          />
        </div>
      ))}
      {!readOnly && (
        <div>
          <Button icon={Plus} onClick={() => onChange([...value, { type: "string" }])}>
            Add variable
          </Button>
        </div>
      )}
    </fieldset>
  );
}
