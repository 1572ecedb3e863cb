import "./inputs.css";
import { Check, Copy } from "lucide-react";
import { type ComponentProps, type ReactNode, useRef, useState } from "react";
import { Button } from "./Button";
import { Field } from "./Field";

interface Labelled {
  label: string;
  hint?: ReactNode;
}

export function Input({ label, hint, was, ...rest }: Labelled & { was?: unknown } & ComponentProps<"input">) {
  return (
    <Field label={label} hint={hint}>
      <input autoComplete="off" defaultValue={was == null ? undefined : String(was)} {...rest} />
    </Field>
  );
}

type Options = { options: [value: string, label: string][] };

export function Select({ label, hint, options, ...rest }: Labelled & Options & ComponentProps<"select">) {
  return (
    <Field label={label} hint={hint}>
      <select {...rest}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function Tick({ label, ...rest }: { label: string } & ComponentProps<"input">) {
  return (
    <label className="tick">
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}

export function ZoneSelect({ was, blank, hint }: { was?: string | null; blank?: string; hint?: string }) {
  const zones = new Set([...(was ? [was] : []), "UTC", ...Intl.supportedValuesOf("timeZone")]);
  const options = [...zones].sort().map((zone): [string, string] => [zone, zone.replaceAll("_", " ")]);
  if (blank) options.unshift(["", blank]);
  return <Select label="Time zone" name="timezone" hint={hint} defaultValue={was ?? ""} options={options} />;
}

export function Copyable({ label, value }: { label: string; value: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    input.current?.select();
    // Over plain HTTP the browser offers no clipboard.
    if (navigator.clipboard) await navigator.clipboard.writeText(value);
    else document.execCommand("copy");
    setCopied(true);
  }
  return (
    <div className="copyable">
      <Input label={label} ref={input} readOnly value={value} onFocus={(event) => event.target.select()} />
      <Button icon={isCopied ? Check : Copy} aria-label={isCopied ? "Copied" : "Copy"} onClick={copy} />
    </div>
  );
}
