import type { ComponentType } from "react";
import { Redirect, useLocation } from "wouter";
import { useCan, useMe } from "../../shell/me";
import { Page } from "../../ui/Page";
import { Audit } from "./Audit";
import { Keys } from "./Keys";
import { People } from "./People";
import { Sending } from "./Sending";
import { Workspace } from "./Workspace";
import { You } from "./You";

export default function Area() {
  const [here] = useLocation();
  const me = useMe().data;
  const isOwner = useCan("administer");
  const every: [label: string, href: string, tab: ComponentType, isOpen: boolean][] = [
    ["Workspace", "/settings/workspace", Workspace, true],
    ["Sending", "/settings/sending", Sending, !me?.locations],
    ["People", "/settings/people", People, isOwner],
    ["API keys", "/settings/keys", Keys, isOwner],
    ["Audit log", "/settings/audit", Audit, isOwner],
    ["Your account", "/settings/you", You, true],
  ];
  const tabs = every.filter(([, , , isOpen]) => isOpen);
  const Tab = tabs.find(([, href]) => href === here)?.[2];
  if (!Tab) return <Redirect to="/settings/workspace" replace />;
  return (
    <Page title="Settings" about={me?.workspace.name} tabs={tabs.map(([label, href]) => [label, href])}>
      <Tab />
    </Page>
  );
}
