import { KeyRound, Plus } from "lucide-react";
import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { Ask } from "../../ui/Ask";
import { Copyable, Input } from "../../ui/inputs";
import { Empty } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Status, Time, words } from "../../ui/values";
import { AccessInputs, accessIn } from "./Access";
import { useLocations } from "./locations";
import { Section } from "./Section";

function statusOf({ revoked, expires_at }: Schemas["KeyView"]) {
  if (revoked) return "revoked";
  return expires_at && new Date(expires_at) < new Date() ? "expired" : "active";
}

export function Keys() {
  const { namesOf } = useLocations();
  const create = (
    <Ask
      label="Create key"
      kind="primary"
      icon={Plus}
      act={(typed, form) => {
        const day = typed("expires");
        const expires_at = day && new Date(`${day}T00:00`).toISOString();
        return api.post("/keys", { body: { name: typed("name"), expires_at, ...accessIn(typed, form) } });
      }}
      reveal={({ key }) => (
        <>
          <p>Copy it now. It is not shown again.</p>
          <Copyable label="Key" value={key ?? ""} />
        </>
      )}
    >
      <Input label="Name" name="name" required hint="What will use it, such as Web shop." />
      <AccessInputs was="sender" isKey />
      <Input label="Stops working on" name="expires" type="date" hint="Leave it blank for never." />
    </Ask>
  );
  return (
    <Section title="API keys" about="How your other systems send events and records to Ensue." action={create}>
      <PagedTable
        label="API keys"
        list={useList("/keys")}
        rowKey={(key) => key.id}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            Create one for each system that calls Ensue.
          </Empty>
        }
        columns={{
          Name: (key) => <strong>{key.name}</strong>,
          Role: (key) => words(key.role),
          Locations: (key) => namesOf(key.locations),
          Created: (key) => <Time at={key.created_at} />,
          Expires: (key) => (key.expires_at ? <Time at={key.expires_at} /> : "Never"),
          Status: (key) => <Status is={statusOf(key)} />,
          _Actions: (key) =>
            !key.revoked && (
              <div className="row">
                <Ask
                  label="Revoke"
                  title={`Revoke ${key.name}?`}
                  kind="ghost"
                  danger
                  act={() => api.delete("/keys/{key_id}", { path: { key_id: key.id } })}
                >
                  <p>Whatever uses this key stops working. This cannot be undone.</p>
                </Ask>
              </div>
            ),
        }}
      />
    </Section>
  );
}
