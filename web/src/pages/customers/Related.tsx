import { Fragment } from "react";
import { Link } from "wouter";
import { useGet, useList } from "../../api/hooks";
import { Button } from "../../ui/Button";
import { Card, Loaded } from "../../ui/Page";
import { Badge, Time, words } from "../../ui/values";
import { addressOf, nameOf, pluralOf, textOf } from "../records/stored";
import { shown } from "../records/Value";

export interface Subject {
  kind: "contact" | "account";
  id: string;
}

const DAYS = 30;
const EFFECTS = { emails: "Email", texts: "Text", charges: "Charge", cancellations: "Cancellation" };

export function Ahead({ kind, id }: Subject) {
  const found = useGet("/upcoming", { query: { [kind]: id, days: DAYS, limit: 10 } });
  const more = `/upcoming?${new URLSearchParams({ [kind]: id, days: String(DAYS) })}`;
  return (
    <Card
      title="Upcoming"
      actions={
        ((found.data?.data.length || found.data?.next) && <Link href={more}>Hold, skip or send</Link>) || undefined
      }
    >
      <Loaded query={found}>
        {({ data, next }) =>
          data.length ? (
            data.map((entry) => (
              <div key={entry.id} className="row spread">
                <div>
                  {entry.kind ? EFFECTS[entry.kind] : words(entry.step)}
                  {entry.subject && `: ${entry.subject}`} {shown({ ...entry }, "amount")}
                  <br />
                  <small className="quiet">{entry.automation}</small>
                </div>
                <div className="row">
                  {entry.state !== "ahead" && <Badge tone="warn">{words(entry.state)}</Badge>}
                  {!entry.certain && <Badge>May change</Badge>}
                  <Time at={entry.at} />
                </div>
              </div>
            ))
          ) : (
            <p className="quiet">
              {next
                ? "Nothing was found among the first runs."
                : `No run will send or charge in the next ${DAYS} days.`}
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}

export function OwnRecords({ kind, id }: Subject) {
  const isContact = kind === "contact";
  const ofContact = useGet("/contacts/{contact}/records", { path: { contact: id } }, { enabled: isContact });
  const ofAccount = useGet("/accounts/{account_id}/records", { path: { account_id: id } }, { enabled: !isContact });
  return (
    <Card title="Records">
      <Loaded query={isContact ? ofContact : ofAccount}>
        {({ data }) =>
          data.length ? (
            data.map((group) => (
              <Fragment key={group.kind}>
                <div className="row spread">
                  <h3>{pluralOf(group.kind)}</h3>
                  {group.has_more && (
                    <Link href={`/records/${group.kind}?${new URLSearchParams({ [kind]: id })}`}>See all</Link>
                  )}
                </div>
                {group.data.map((record) => (
                  <div key={textOf(record.id)} className="row spread">
                    <Link href={addressOf(group.kind, record.id)}>{nameOf(record)}</Link>
                    <span className="row">
                      {shown(record, "amount") ?? shown(record, "total")} {shown(record, "status")}
                    </span>
                  </div>
                ))}
              </Fragment>
            ))
          ) : (
            <p className="quiet">
              {isContact ? "None of their own. An account's are on its page." : "No invoices, jobs or other records."}
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}

export function AccountContacts({ id }: { id: string }) {
  const list = useList("/contacts", { query: { account: id, limit: 10 } });
  return (
    <Card title="Contacts">
      <Loaded query={list}>
        {(contacts) =>
          contacts.length ? (
            contacts.map((contact) => (
              <Link key={textOf(contact.id)} href={addressOf("contact", contact.id)}>
                {nameOf(contact)}
              </Link>
            ))
          ) : (
            <p className="quiet">None. Edit the account to give it a billing email.</p>
          )
        }
      </Loaded>
      {list.hasNextPage && <Button onClick={() => list.fetchNextPage()}>Show more</Button>}
    </Card>
  );
}
