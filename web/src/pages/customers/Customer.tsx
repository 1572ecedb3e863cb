import { Trash2 } from "lucide-react";
import { useLocation } from "wouter";
import { api } from "../../api/client";
import { useGet } from "../../api/hooks";
import { useCan, useMe } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Card, Loaded, Page } from "../../ui/Page";
import { EditRecord } from "../records/EditRecord";
import { ACCOUNT, CONTACT } from "../records/kinds";
import { fullName, nameOf, textOf } from "../records/stored";
import { Details } from "../records/Value";
import { Consent } from "./Consent";
import { AccountContacts, Ahead, OwnRecords, type Subject } from "./Related";
import { Timeline } from "./Timeline";

export function Customer({ kind, name }: { kind: Subject["kind"]; name: string }) {
  const found = useGet("/records/{kind}/{record_id}", { path: { kind, record_id: name } });
  const isLimited = !!useMe().data?.locations;
  const canErase = useCan("edit_records") && !isLimited && kind === "contact";
  const customer = found.data;
  const id = textOf(customer?.id);
  return (
    <Page
      title={customer ? nameOf(customer) : name}
      about={customer && fullName(customer) && textOf(customer.email)}
      parent={kind === "contact" ? ["Contacts", "/contacts"] : ["Accounts", "/records/account"]}
      actions={
        customer && (
          <>
            {canErase && <Erase id={id} name={nameOf(customer)} />}
            <EditRecord kind={kind === "contact" ? CONTACT : ACCOUNT} record={customer} />
          </>
        )
      }
    >
      <Loaded query={found}>
        {(record) => (
          <div className="customer-page">
            <div className="stack">
              <Ahead kind={kind} id={id} />
              <Timeline id={id} />
            </div>
            <div className="stack">
              <Card title="Details">
                <Details record={record} />
              </Card>
              {kind === "contact" ? <Consent contact={record} /> : <AccountContacts id={id} />}
              <OwnRecords kind={kind} id={id} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Erase({ id, name }: { id: string; name: string }) {
  const [, go] = useLocation();
  return (
    <Ask
      label="Erase"
      title={`Erase ${name}?`}
      icon={Trash2}
      danger
      done="The contact is erased."
      act={() => api.delete("/contacts/{contact}", { path: { contact: id } })}
      after={() => go("/contacts", { replace: true })}
    >
      <p>This ends their runs, and erases their details, messages and history. It cannot be undone.</p>
      <p className="quiet">Their opt-outs are remembered, so they are not mailed if the address comes back.</p>
    </Ask>
  );
}
