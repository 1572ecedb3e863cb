import type { ReactNode } from "react";
import { useMe } from "../../shell/me";
import { Page } from "../../ui/Page";

const TABS: [string, string][] = [
  ["All contacts", "/contacts"],
  ["Segments", "/contacts/segments"],
  ["Topics", "/contacts/topics"],
  ["Suppressions", "/contacts/suppressions"],
];

export function AudiencePage(props: { about: string; actions: ReactNode; children: ReactNode }) {
  return <Page title="Contacts" tabs={useMe().data?.locations ? undefined : TABS} {...props} />;
}
