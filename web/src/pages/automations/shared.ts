import { useSearchParams } from "wouter";
import { ApiError, api, type Schemas } from "../../api/client";

export type Summary = Schemas["AutomationSummary"];
export type Automation = Schemas["AutomationView"];

export const pageOf = (name: string, rest = "") => `/automations/${encodeURIComponent(name)}${rest}`;
export const runsOf = (automation: string, status?: string) =>
  `/runs?${new URLSearchParams({ automation, ...(status && { status }) })}`;

/** "1 run", "1,200 runs". */
export const counted = (count: number, noun: string, between = "") =>
  `${count.toLocaleString()} ${between}${noun}${count === 1 ? "" : "s"}`;

/** Values kept in the URL. An empty one is removed. */
export function useQueryValues(): [URLSearchParams, (changes: Record<string, string | number | null>) => void] {
  const [values, setValues] = useSearchParams();
  const change = (changes: Record<string, string | number | null>) => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) value ? next.set(name, String(value)) : next.delete(name);
    setValues(next, { replace: true });
  };
  return [values, change];
}

/** Applying goes by name, so one that is taken would become a new version of another automation. */
export async function checkNameIsFree(name: string) {
  const isTaken = await api.get("/automations/{name}", { path: { name } }).then(
    () => true,
    (error) => (error instanceof ApiError && error.status === 404 ? false : Promise.reject(error)),
  );
  if (isTaken) throw new Error(`There is already an automation named “${name}”. Choose another name.`);
}
