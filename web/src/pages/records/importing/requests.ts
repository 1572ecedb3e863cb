import { api } from "../../../api/client";

/** How to read a file. */
export interface Reading {
  /** Each chosen column's field, by heading. */
  map: Record<string, string>;
  encoding?: string;
  sheet?: string;
  dates?: string;
  decimal?: string;
  currency?: string;
}

function queryOf({ map, currency, ...rest }: Reading) {
  const pairs = Object.entries(map).map(([heading, target]) => `${heading}=${target}`);
  return { ...rest, map: pairs, default: currency ? [`currency=${currency}`] : undefined };
}

export async function preview(kind: string, body: File, reading: Reading, signal: AbortSignal) {
  const given = { query: queryOf(reading), body, signal };
  if (kind !== "contact") {
    const found = await api.post("/records/{kind}/import/preview", { ...given, path: { kind } });
    return { ...found, rows: found.rows.map((row) => row.record) };
  }
  const found = await api.post("/contacts/import/preview", given);
  return { ...found, findings: [], rows: found.rows.map((row) => row.contact) };
}

export async function store(kind: string, body: File, reading: Reading, starts: boolean, segment: string | null) {
  const query = queryOf(reading);
  if (kind !== "contact") {
    const report = await api.post("/records/{kind}/import/file", {
      path: { kind },
      query: { ...query, emit: starts },
      body,
    });
    return { ...report, opt_outs_kept: 0 };
  }
  const report = await api.post("/contacts/import", { query: { ...query, segment, trigger: starts }, body });
  return { ...report, changed: report.updated };
}

export type Preview = Awaited<ReturnType<typeof preview>>;
export type Report = Awaited<ReturnType<typeof store>>;
