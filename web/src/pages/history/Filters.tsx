import { X } from "lucide-react";
import { useId, useState } from "react";
import { useGet } from "../../api/hooks";
import { useQueryValues } from "../../ui/address";
import { Button } from "../../ui/Button";
import { Customer } from "./Customer";

/** The filters of these names, which live in the address. */
export function useFilters<Name extends string>(...names: Name[]) {
  const [params, change] = useQueryValues();
  const given = names.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : []));
  const set = (changes: Partial<Record<Name, string>>) => change(changes);
  return [Object.fromEntries(given) as Partial<Record<Name, string>>, set, given.length > 0] as const;
}

interface ChoiceProps {
  label: string;
  value: string | undefined;
  onChange: (value: string) => void;
}

export function Choice({ label, value = "", onChange, options }: ChoiceProps & { options: [string, string][] }) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {options.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
      {!options.some(([each]) => each === value) && <option>{value}</option>}
    </select>
  );
}

export function useAutomationOptions(): [string, string][] {
  const found = useGet("/automations", { query: { limit: 200 } }).data?.data ?? [];
  return [["", "All automations"], ...found.map(({ name }): [string, string] => [name, name]).sort()];
}

export const AutomationFilter = (props: Omit<ChoiceProps, "label">) => (
  <Choice label="Automation" options={useAutomationOptions()} {...props} />
);

interface TypedProps extends Omit<ChoiceProps, "value"> {
  placeholder: string;
  suggestions: string[];
  onType?: (text: string) => void;
}

/** It applies on Enter, or as soon as the text is one of the suggestions. */
export function TypedFilter({ label, placeholder, suggestions, onType, onChange }: TypedProps) {
  const list = useId();
  return (
    <>
      <input
        type="search"
        list={list}
        aria-label={label}
        placeholder={placeholder}
        onKeyDown={(event) => event.key === "Enter" && onChange(event.currentTarget.value.trim())}
        onChange={({ target: { value } }) => (suggestions.includes(value) ? onChange(value) : onType?.(value))}
      />
      <datalist id={list}>
        {suggestions.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </>
  );
}

export function Chosen({ label, onClear, children }: React.PropsWithChildren<{ label: string; onClear: () => void }>) {
  return (
    <span className="chosen">
      {children}
      <Button kind="ghost" icon={X} aria-label={label} onClick={onClear} />
    </span>
  );
}

interface Whose {
  contact?: string;
  account?: string;
}

export function CustomerFilter({ value, onChange }: { value: Whose; onChange: (whose: Whose) => void }) {
  const [search, setSearch] = useState("");
  const found = useGet("/contacts", { query: { search, limit: 8 } }, { enabled: search.length > 1 });
  const named = useGet(
    "/contacts/{contact}",
    { path: { contact: value.contact ?? "" } },
    { enabled: Boolean(value.contact) },
  ).data;
  if (value.contact || value.account) {
    return (
      <>
        <Chosen label="Show all customers" onClear={() => onChange({ contact: "", account: "" })}>
          <Customer of={{ contact_id: named ? String(named.id) : value.contact, account_id: value.account }} />
        </Chosen>
        {typeof named?.account_id === "string" && !value.account && (
          <Button
            kind="ghost"
            className="unshrunk"
            onClick={() => onChange({ contact: "", account: String(named.account_id) })}
          >
            Show their account, with its billing
          </Button>
        )}
      </>
    );
  }
  return (
    <TypedFilter
      label="Customer"
      placeholder="Customer's email or phone"
      suggestions={found.data?.data.map((contact) => String(contact.email ?? contact.phone)) ?? []}
      onType={setSearch}
      onChange={(contact) => onChange({ contact })}
    />
  );
}
