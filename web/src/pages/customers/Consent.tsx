import { api } from "../../api/client";
import { useAction, useGet } from "../../api/hooks";
import type { Values } from "../../forms/values";
import { useCan, useMe } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Switch } from "../../ui/Button";
import { Card } from "../../ui/Page";
import { Badge } from "../../ui/values";
import { textOf } from "../records/stored";

export function Consent({ contact }: { contact: Values }) {
  const canEdit = useCan("edit_records");
  const isLimited = !!useMe().data?.locations;
  const [id, isOut] = [textOf(contact.id), !!contact.unsubscribed];
  const change = (
    <Ask
      label={isOut ? "Subscribe again" : "Unsubscribe"}
      act={() => api.post("/contacts", { body: { id, unsubscribed: !isOut } })}
    >
      <p>
        {isOut
          ? "Do this only if they have asked to get your marketing mail again."
          : "They get no more marketing mail. Invoices and other transactional mail still go out."}
      </p>
    </Ask>
  );
  return (
    <Card title="Consent" actions={canEdit && change}>
      <div className="row spread">
        Marketing mail <Badge tone={isOut ? "warn" : "good"}>{isOut ? "Unsubscribed" : "Subscribed"}</Badge>
      </div>
      {!isLimited && !!contact.email && <TopicChoices contact={id} canEdit={canEdit} />}
      {!isLimited && <Memberships contact={id} canEdit={canEdit} />}
    </Card>
  );
}

interface Props {
  contact: string;
  canEdit: boolean;
}

function TopicChoices({ contact, canEdit }: Props) {
  const topics = useGet("/contacts/{contact}/topics", { path: { contact } }).data?.data ?? [];
  const set = useAction(([topic, on]: [string, boolean]) =>
    api.put("/contacts/{contact}/topics/{topic}", {
      path: { contact, topic },
      body: { subscription: on ? "opt_in" : "opt_out" },
    }),
  );
  const rows = topics.map((topic) => ({ ...topic, on: topic.subscription === "opt_in" }));
  return <Switches title="Topics" rows={rows} onSet={canEdit ? set.mutate : undefined} />;
}

function Memberships({ contact, canEdit }: Props) {
  const every = useGet("/segments", { query: { limit: 200 } }).data?.data ?? [];
  const own = useGet("/contacts/{contact}/segments", { path: { contact } }).data?.data;
  const set = useAction(([segment, on]: [string, boolean]) => {
    const options = { path: { contact, segment } };
    return on
      ? api.put("/segments/{segment}/contacts/{contact}", options)
      : api.delete("/segments/{segment}/contacts/{contact}", options);
  });
  const rows = own ? every.map((segment) => ({ ...segment, on: own.some(({ id }) => id === segment.id) })) : [];
  return <Switches title="Segments" rows={rows} onSet={canEdit ? set.mutate : undefined} />;
}

interface Listing {
  title: string;
  rows: { id: string; name: string; on: boolean }[];
  onSet?: (change: [id: string, on: boolean]) => void;
}

function Switches({ title, rows, onSet }: Listing) {
  if (!rows.length) return null;
  return (
    <>
      <h3>{title}</h3>
      {rows.map(({ id, name, on }) => (
        <div key={id} className="row spread">
          {name}
          {onSet ? (
            <Switch on={on} label={name} onClick={() => onSet([id, !on])} />
          ) : (
            <Badge>{on ? "Yes" : "No"}</Badge>
          )}
        </div>
      ))}
    </>
  );
}
