import {
  CalendarClock,
  CircleAlert,
  FileText,
  History,
  Inbox,
  LayoutTemplate,
  LogOut,
  type LucideIcon,
  Menu,
  Plug,
  Settings,
  Users,
  Workflow,
} from "lucide-react";
import { Fragment, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import { AttentionCount } from "../pages/attention/AttentionCount";
import { Button } from "../ui/Button";
import logo from "./logo.svg";
import { useMe } from "./me";

type Entry = [label: string, href: string, icon: LucideIcon, forAllLocations?: true];

const SECTIONS: Record<string, Entry[]> = {
  "": [
    ["Automations", "/automations", Workflow],
    ["Needs attention", "/attention", CircleAlert],
    ["Upcoming", "/upcoming", CalendarClock],
    ["History", "/runs", History],
  ],
  Customers: [
    ["Contacts", "/contacts", Users],
    ["Records", "/records", FileText],
  ],
  Messages: [
    ["Templates", "/templates", LayoutTemplate, true],
    ["Test inbox", "/inbox", Inbox],
  ],
  Workspace: [
    ["Connections", "/connections", Plug, true],
    ["Settings", "/settings", Settings],
  ],
};

export function Sidebar() {
  const me = useMe().data;
  const [here] = useLocation();
  const [openAt, setOpenAt] = useState<string | null>(null);
  const isOpen = openAt === here;
  const signOut = useAction(() => api.post("/logout"), { after: () => location.assign("/app/") });
  return (
    <header className={isOpen ? "side open" : "side"}>
      <div className="brand">
        <img src={logo} alt="" width={22} height={22} />
        <span>Ensue</span>
        <Button
          kind="ghost"
          className="menu"
          icon={Menu}
          aria-label="Menu"
          aria-expanded={isOpen}
          onClick={() => setOpenAt(isOpen ? null : here)}
        />
      </div>
      <nav aria-label="Main">
        {Object.entries(SECTIONS).map(([heading, entries]) => (
          <Fragment key={heading}>
            {heading && <small>{heading}</small>}
            {entries
              .filter(([, , , forAllLocations]) => !(forAllLocations && me?.locations))
              .map(([label, href, Icon]) => (
                <Link
                  key={href}
                  href={href}
                  aria-current={here.startsWith(href) ? "page" : undefined}
                  onClick={() => setOpenAt(null)}
                >
                  <Icon aria-hidden />
                  {label}
                  {href === "/attention" && <AttentionCount />}
                </Link>
              ))}
          </Fragment>
        ))}
        <footer className="row spread">
          <span className="quiet">{me?.name}</span>
          <Button kind="ghost" icon={LogOut} aria-label="Sign out" onClick={() => signOut.mutate()} />
        </footer>
      </nav>
    </header>
  );
}
