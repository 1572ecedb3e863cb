import { useSearchParams } from "wouter";

type Changes = Record<string, string | number | null | undefined>;

/** Values kept in the address. An empty one is removed. */
export function useQueryValues(): [URLSearchParams, (changes: Changes) => void] {
  const [values, setValues] = useSearchParams();
  const change = (changes: Changes) => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) value ? next.set(name, String(value)) : next.delete(name);
    setValues(next, { replace: true });
  };
  return [values, change];
}

export function useParam(name: string): [string, (value: string) => void] {
  const [values, change] = useQueryValues();
  return [values.get(name) ?? "", (value) => change({ [name]: value })];
}
