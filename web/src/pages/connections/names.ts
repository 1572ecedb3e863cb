import type { Catalog } from "../../api/catalog";
import { words } from "../../ui/values";

const NAMES: Record<string, string> = {
  smtp: "Mail server (SMTP)",
  http: "HTTP service",
  hubspot: "HubSpot",
  billing_http: "Other billing system",
  ses_reports: "Amazon SES reports",
};

export const kindName = (kind: string) => NAMES[kind] ?? words(kind);

export type CatalogKind = Catalog["connections"][number];
