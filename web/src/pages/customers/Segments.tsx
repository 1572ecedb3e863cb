import { ListChecks, Plus } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Input } from "../../ui/inputs";
import { Empty } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { AudiencePage } from "./AudiencePage";

export function Segments() {
  const canEdit = useCan("edit_records");
  const add = (
    <Ask
      label="Add segment"
      kind="primary"
      icon={Plus}
      act={(typed) => api.post("/segments", { body: { name: typed("name") } })}
    >
      <Input label="Name" name="name" required />
    </Ask>
  );
  return (
    <AudiencePage about="A segment is a named list of contacts." actions={canEdit && add}>
      <PagedTable
        label="Segments"
        list={useList("/segments")}
        rowKey={(segment) => segment.id}
        columns={{
          Segment: (segment) => <Link href={`/contacts?segment=${segment.id}`}>{segment.name}</Link>,
          _Actions: (segment) => canEdit && <Actions {...segment} />,
        }}
        empty={
          <Empty icon={ListChecks} title="No segments yet">
            Fill one from an import, a contact's page or an automation.
          </Empty>
        }
      />
    </AudiencePage>
  );
}

function Actions({ id, name }: Schemas["Named"]) {
  const path = { segment: id };
  return (
    <div className="row">
      <Ask
        label="Rename"
        kind="ghost"
        act={(typed) => api.patch("/segments/{segment}", { path, body: { name: typed("name") } })}
      >
        <Input label="Name" name="name" was={name} required hint="Steps that use the old name must be changed too." />
      </Ask>
      <Ask
        label="Delete"
        title={`Delete ${name}?`}
        kind="ghost"
        danger
        act={() => api.delete("/segments/{segment}", { path })}
      >
        <p>The list is deleted. Its contacts stay.</p>
      </Ask>
    </div>
  );
}
