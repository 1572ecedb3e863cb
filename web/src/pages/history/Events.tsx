import { Send, Zap } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useCatalog } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Empty, Page } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Facts, Time } from "../../ui/values";
import { pageOf } from "../automations/shared";
import { Confirmed } from "./Confirmed";
import { Customer } from "./Customer";
import { Data } from "./Data";
import { Chosen, CustomerFilter, TypedFilter, useFilters } from "./Filters";
import { TABS } from "./Runs";
import { SendEvent } from "./SendEvent";
import { Sentence } from "./Sentence";

type StoredEvent = Schemas["EventView"];

export function Events() {
  const [filters, set, isFiltered] = useFilters("name", "contact", "account");
  const list = useList("/events", { query: filters }, { live: true });
  const [isSending, setSending] = useState(false);
  const [shown, show] = useState<StoredEvent>();
  const known = useCatalog().data?.events ?? [];
  const names = [...new Set([...(list.data ?? []), ...known].map(({ name }) => name))];
  const sendButton = useCan("send_events") && (
    <Button kind="primary" icon={Send} onClick={() => setSending(true)}>
      Send event
    </Button>
  );
  return (
    <Page title="History" about="Every event, and what each automation made of it." tabs={TABS} actions={sendButton}>
      <div className="row filters history-filters">
        {filters.name ? (
          <Chosen label="Show all events" onClear={() => set({ name: "" })}>
            {filters.name}
          </Chosen>
        ) : (
          <TypedFilter label="Event" placeholder="Event name" suggestions={names} onChange={(name) => set({ name })} />
        )}
        <CustomerFilter value={filters} onChange={set} />
      </div>
      <PagedTable
        list={list}
        label="Events"
        rowKey={(event) => event.id}
        columns={{
          Event: (event) => (
            <button type="button" className="as-link" onClick={() => show(event)}>
              {event.name}
            </button>
          ),
          Customer: (event) => <Customer of={event} />,
          Decided: (event) => <Decisions event={event} />,
          Received: (event) => <Time at={event.received_at} />,
        }}
        empty={
          <Empty icon={Zap} title={isFiltered ? "No events match these filters" : "No events yet"}>
            <p>Events come from your systems, from changes to records, and from the Send event button.</p>
          </Empty>
        }
      />
      {isSending && <SendEvent names={names} onClose={() => setSending(false)} />}
      {shown && <EventDialog event={shown} onClose={() => show(undefined)} />}
    </Page>
  );
}

function Decisions({ event, canReplay }: { event: StoredEvent; canReplay?: boolean }) {
  if (!event.decisions.length) return <span className="quiet">It reached no trigger</span>;
  return (
    <ul className="bare">
      {event.decisions.map(({ automation, run_id, note }) => (
        <li key={automation} className={canReplay ? "row spread" : undefined}>
          <p>
            <Link href={run_id ? `/runs/${run_id}` : pageOf(automation)}>{automation}</Link>{" "}
            <span className="quiet">
              · <Sentence text={note} />
            </span>
          </p>
          {canReplay && (
            <Confirmed
              label="Replay"
              title={`Deliver this event to ${automation} again?`}
              act={() => api.post("/events/{event_id}/replay", { path: { event_id: event.id }, query: { automation } })}
              done={({ decisions }) => `Replayed, and ${decisions[0]?.note ?? "it reached no trigger"}.`}
            >
              <p>It arrives as a new event. If that starts a run, the run sends and charges for real.</p>
            </Confirmed>
          )}
        </li>
      ))}
    </ul>
  );
}

function EventDialog({ event, onClose }: { event: StoredEvent; onClose: () => void }) {
  return (
    <Dialog wide title={event.name} onClose={onClose}>
      <div className="stack">
        <Facts
          of={{
            Received: <Time at={event.received_at} />,
            Customer: (event.contact_id || event.account_id) && <Customer of={event} />,
            "Sent by": event.cause?.startsWith("run_") && <Link href={`/runs/${event.cause}`}>A run</Link>,
            ID: <code>{event.id}</code>,
          }}
        />
        <h3>Decided</h3>
        <Decisions event={event} canReplay />
        <Data title="Data" value={event.payload} />
      </div>
    </Dialog>
  );
}
