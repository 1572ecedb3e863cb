import { api, unlessMissing } from "../../api/client";
import type { Document } from "../../document";

export interface Stored {
  document: Document;
  /** The version that holds this document, or 0 if it has never been saved. */
  version: number;
  /** The latest version, which a save is based on. */
  latest: number;
  savedAt?: string;
}

/** The latest draft, or else what is active. A name that does not exist starts an empty document. */
export async function readStored(name: string, location?: string): Promise<Stored> {
  const automation = await api.get("/automations/{name}", { path: { name } }).catch(unlessMissing);
  const [latest] = automation
    ? (await api.get("/automations/{name}/versions", { path: { name }, query: { limit: 1 } })).data
    : [];
  if (!latest) return { document: { name, ...(location && { location }), steps: [] }, version: 0, latest: 0 };
  const shown =
    latest.status === "inactive" && automation?.version
      ? await api.get("/automations/{name}/versions/{number}", { path: { name, number: automation.version } })
      : latest;
  const document = shown.document as unknown as Document;
  return { document, version: shown.number, latest: latest.number, savedAt: latest.created_at };
}
