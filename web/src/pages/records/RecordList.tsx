import { FileText } from "lucide-react";
import { Link, useLocation } from "wouter";
import { useList } from "../../api/hooks";
import { Prose } from "../../forms/Prose";
import type { Values } from "../../forms/values";
import { useParam } from "../../ui/address";
import { Button } from "../../ui/Button";
import { Select } from "../../ui/inputs";
import { Empty, Page } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Time, words } from "../../ui/values";
import { EditRecord } from "./EditRecord";
import { ImportFile } from "./importing/ImportFile";
import { fieldOf, type Kind } from "./kinds";
import { addressOf, nameOf, pluralOf, textOf } from "./stored";
import { labelOf, Named, shown } from "./Value";

const COLUMNS = [
  ...["status", "stage", "amount", "total", "balance", "currentUsage", "rating", "dueDate", "contractEndDate", "dueAt"],
  ...["scheduledAt", "source", "direction", "body", "text", "cardBrand", "cardLastFour", "domain"],
];

export function RecordList({ kind, kinds }: { kind: Kind; kinds: Kind[] }) {
  const [, go] = useLocation();
  const [status, setStatus] = useParam("status");
  const [account, setAccount] = useParam("account");
  const [contact, setContact] = useParam("contact");
  const list = useList("/records/{kind}", { path: { kind: kind.name }, query: { status, account, contact } });
  const statuses = fieldOf(kind, "status")?.choices;
  const plural = pluralOf(kind.name);
  const own = COLUMNS.filter((name) => fieldOf(kind, name));
  return (
    <Page
      title={plural}
      about={<Prose text={kind.description} />}
      actions={
        <>
          <ImportFile kind={kind} />
          <EditRecord kind={kind} />
        </>
      }
    >
      <div className="row filters">
        <Select
          label="Kind of record"
          value={kind.name}
          options={kinds.map(({ name }) => [name, pluralOf(name)])}
          onChange={(event) => go(`/records/${event.target.value}`)}
        />
        {statuses && (
          <Select
            label="Status"
            value={status}
            options={[["", "Any"], ...statuses.map((each): [string, string] => [each, words(each)])]}
            onChange={(event) => setStatus(event.target.value)}
          />
        )}
      </div>
      {(account || contact) && (
        <div className="row">
          Only those of <Named kind={account ? "account" : "contact"} id={account || contact} />
          <Button onClick={() => (account ? setAccount : setContact)("")}>Show all</Button>
        </div>
      )}
      <PagedTable
        label={plural}
        list={list}
        rowKey={(record) => textOf(record.id)}
        columns={{
          [words(kind.name)]: (record) => <Link href={addressOf(kind.name, record.id)}>{nameOf(record)}</Link>,
          ...((fieldOf(kind, "accountId") ?? fieldOf(kind, "contactId")) && {
            Customer: (record: Values) => shown(record, "contactId") ?? shown(record, "accountId"),
          }),
          ...Object.fromEntries(own.map((name) => [labelOf(name), (record: Values) => shown(record, name)])),
          Changed: (record) => <Time at={textOf(record.updated_at)} />,
        }}
        empty={
          <Empty icon={FileText} title={`No ${plural.toLowerCase()} ${status ? "with this status" : "yet"}`}>
            {!status && "Type one in, import a file, or connect the system that keeps them."}
          </Empty>
        }
      />
    </Page>
  );
}
