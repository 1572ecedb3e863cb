import { api, type Schemas, unlessMissing } from "../../api/client";

export type Summary = Schemas["AutomationSummary"];
export type Automation = Schemas["AutomationView"];

export const pageOf = (name: string, rest = "") => `/automations/${encodeURIComponent(name)}${rest}`;
export const runsOf = (automation: string, status?: string) =>
  `/runs?${new URLSearchParams({ automation, ...(status && { status }) })}`;

/** Applying goes by name, so one that is taken would become a new version of another automation. */
export async function checkNameIsFree(name: string) {
  const taken = await api.get("/automations/{name}", { path: { name } }).catch(unlessMissing);
  if (taken) throw new Error(`There is already an automation named “${name}”. Choose another name.`);
}
