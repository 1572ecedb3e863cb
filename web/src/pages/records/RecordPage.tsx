import type { Schemas } from "../../api/client";
import { useGet, useList } from "../../api/hooks";
import { Card, Loaded, Page } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Facts, Time, words } from "../../ui/values";
import { EditRecord } from "./EditRecord";
import type { Kind } from "./kinds";
import { changes, nameOf, pluralOf } from "./stored";
import { Details, labelOf, shown } from "./Value";

export function RecordPage({ kind, id }: { kind: Kind; id: string }) {
  const found = useGet("/records/{kind}/{record_id}", { path: { kind: kind.name, record_id: id } });
  return (
    <Page
      title={found.data ? nameOf(found.data) : id}
      parent={[pluralOf(kind.name), `/records/${kind.name}`]}
      actions={found.data && <EditRecord kind={kind} record={found.data} />}
    >
      <Loaded query={found}>
        {(record) => (
          <>
            <Card>
              <Details record={record} />
            </Card>
            <h2>Changes</h2>
            <Revisions kind={kind.name} id={id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const ACTORS: [RegExp, string][] = [
  [/^key_/, "An API key"],
  [/^person_/, "A person"],
  [/^run/, "An automation"],
];

const actorName = (actor: string) => ACTORS.find(([form]) => form.test(actor))?.[1] ?? words(actor.replace(":", " "));

function Revisions({ kind, id }: { kind: string; id: string }) {
  const list = useList("/records/{kind}/{record_id}/revisions", { path: { kind, record_id: id } });

  function changed({ version, data }: Schemas["RevisionView"]) {
    const before = list.data?.find((each) => each.version === version - 1)?.data;
    if (version === 1) return "Created";
    const names = Object.keys(changes(before ?? {}, data));
    return <Facts of={Object.fromEntries(names.map((name) => [labelOf(name), shown(data, name) ?? "Removed"]))} />;
  }
  return (
    <PagedTable
      label="Changes"
      list={list}
      rowKey={(revision) => revision.version}
      columns={{ When: (revision) => <Time at={revision.at} />, By: ({ actor }) => actorName(actor), Became: changed }}
      empty={<p className="quiet">None are kept.</p>}
    />
  );
}
