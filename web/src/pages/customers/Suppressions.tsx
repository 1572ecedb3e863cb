import { MailX, Plus } from "lucide-react";
import { api } from "../../api/client";
import { useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Input } from "../../ui/inputs";
import { Empty } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Time } from "../../ui/values";
import { AudiencePage } from "./AudiencePage";

const ORIGINS: Record<string, [why: string, stops: string]> = {
  bounce: ["It bounced", "All mail"],
  manual: ["Added by hand", "All mail"],
  complaint: ["Reported as spam", "Marketing mail"],
  unsubscribe: ["Unsubscribed", "Marketing mail"],
};

export function Suppressions() {
  const canEdit = useCan("edit_records");
  const add = (
    <Ask
      label="Suppress an address"
      submit="Suppress"
      kind="primary"
      icon={Plus}
      act={(typed) => api.post("/suppressions", { body: { email: typed("email") } })}
    >
      <Input label="Email" name="email" type="email" required hint="It gets no mail at all, not even invoices." />
    </Ask>
  );
  return (
    <AudiencePage about="Addresses that are not mailed." actions={canEdit && add}>
      <PagedTable
        label="Suppressions"
        list={useList("/suppressions")}
        rowKey={(row) => row.id}
        columns={{
          Email: (row) => row.email ?? <span className="quiet">An erased contact</span>,
          Why: (row) => ORIGINS[row.origin]?.[0],
          Stops: (row) => ORIGINS[row.origin]?.[1],
          Since: (row) => <Time at={row.created_at} />,
          _Actions: (row) =>
            canEdit && (
              <div className="row">
                <Ask
                  label="Lift"
                  title="Lift this suppression?"
                  kind="ghost"
                  danger
                  act={() => api.delete("/suppressions/{suppression}", { path: { suppression: row.id } })}
                >
                  <p>{row.email ?? "The address"} can be mailed again. Do this only if they want your mail.</p>
                </Ask>
              </div>
            ),
        }}
        empty={
          <Empty icon={MailX} title="No address is suppressed">
            Bounces and spam reports are added here by themselves.
          </Empty>
        }
      />
    </AudiencePage>
  );
}
