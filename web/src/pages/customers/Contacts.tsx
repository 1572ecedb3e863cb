import { Download, Users } from "lucide-react";
import { Link } from "wouter";
import { urlOf } from "../../api/client";
import { useGet, useList } from "../../api/hooks";
import { useMe } from "../../shell/me";
import { useParam } from "../../ui/address";
import { Input, Select } from "../../ui/inputs";
import { Empty } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { useSettled } from "../../ui/useSettled";
import { Badge, Time } from "../../ui/values";
import { EditRecord } from "../records/EditRecord";
import { ImportFile } from "../records/importing/ImportFile";
import { CONTACT } from "../records/kinds";
import { addressOf, fullName, nameOf, textOf } from "../records/stored";
import { shown } from "../records/Value";
import { AudiencePage } from "./AudiencePage";

export function Contacts() {
  const isLimited = !!useMe().data?.locations;
  const [typed, setTyped] = useParam("search");
  const [segment, setSegment] = useParam("segment");
  const search = useSettled(typed);
  const segments = useGet("/segments", { query: { limit: 200 } }, { enabled: !isLimited }).data?.data ?? [];
  const found = useList("/contacts", { query: { search } }, { enabled: !segment });
  const members = useList("/segments/{segment}/contacts", { path: { segment } }, { enabled: !!segment });
  const actions = (
    <>
      {!isLimited && (
        <a className="button" href={urlOf("/contacts/export", { query: { segment } })} download>
          <Download aria-hidden />
          Export
        </a>
      )}
      <ImportFile kind={CONTACT} />
      <EditRecord kind={CONTACT} />
    </>
  );
  return (
    <AudiencePage about="The people whom your automations are about." actions={actions}>
      <div className="row filters">
        <Input
          label="Find"
          type="search"
          placeholder="Start of an email"
          value={typed}
          onChange={(event) => {
            setSegment("");
            setTyped(event.target.value);
          }}
        />
        {segments.length > 0 && (
          <Select
            label="Segment"
            value={segment}
            options={[["", "Everyone"], ...segments.map(({ id, name }): [string, string] => [id, name])]}
            onChange={(event) => {
              setTyped("");
              setSegment(event.target.value);
            }}
          />
        )}
      </div>
      <PagedTable
        label="Contacts"
        list={segment ? members : found}
        rowKey={(contact) => textOf(contact.id)}
        columns={{
          Contact: (contact) => <Link href={addressOf("contact", contact.id)}>{nameOf(contact)}</Link>,
          Email: (contact) => fullName(contact) && textOf(contact.email),
          Phone: (contact) => textOf(contact.phone),
          Tags: (contact) => shown(contact, "tags"),
          Marketing: (contact) =>
            contact.unsubscribed ? <Badge tone="warn">Unsubscribed</Badge> : <Badge>Subscribed</Badge>,
          Added: (contact) => <Time at={textOf(contact.created_at)} />,
        }}
        empty={
          search || segment ? (
            <Empty icon={Users} title={segment ? "This segment is empty" : "No email begins like that"} />
          ) : (
            <Empty icon={Users} title="No contacts yet">
              Add one or import a file. An event that names a new address adds one too.
            </Empty>
          )
        }
      />
    </AudiencePage>
  );
}
