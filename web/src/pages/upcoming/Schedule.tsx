import { CalendarClock } from "lucide-react";
import { Link } from "wouter";
import { api } from "../../api/client";
import { Button } from "../../ui/Button";
import { Card, Empty, Loaded, Notice } from "../../ui/Page";
import { Badge, Time } from "../../ui/values";
import { pageOf } from "../automations/shared";
import { AtOnce, Confirmed } from "../history/Confirmed";
import { Customer } from "../history/Customer";
import { AutomationFilter, Choice, CustomerFilter, useFilters } from "../history/Filters";
import { Sentence } from "../history/Sentence";
import { type Entry, KINDS, type Kind, nounOf, titleOf, What } from "./entries";
import { Line } from "./Line";
import { useUpcoming } from "./useUpcoming";

const SPANS: [string, string][] = [
  ["1", "Next 24 hours"],
  ["", "Next 7 days"],
  ["30", "Next 30 days"],
  ["90", "Next 90 days"],
];
const KIND_OPTIONS = Object.keys(KINDS).map((kind): [string, string] => [kind, `Only ${kind}`]);
const STATES: Record<string, string> = { queued: "Queued", deferred: "Put off", held: "Held", skipped: "Skipped" };

function dayOf(at: string | null): string {
  if (!at) return "On hold";
  const tomorrow = new Date();
  tomorrow.setDate(tomorrow.getDate() + 1);
  const day = new Date(at);
  if (day < new Date() || day.toDateString() === new Date().toDateString()) return "Today";
  if (day.toDateString() === tomorrow.toDateString()) return "Tomorrow";
  return day.toLocaleDateString([], { weekday: "long", month: "long", day: "numeric" });
}

export function Schedule() {
  const [filters, set, isFiltered] = useFilters("days", "kind", "automation", "contact", "account");
  const upcoming = useUpcoming({ ...filters, days: Number(filters.days ?? 7), kind: filters.kind as Kind | undefined });
  return (
    <>
      <div className="row filters history-filters">
        <Choice label="Period" options={SPANS} value={filters.days} onChange={(days) => set({ days })} />
        <Choice
          label="Kind"
          options={[["", "All kinds"], ...KIND_OPTIONS]}
          value={filters.kind}
          onChange={(kind) => set({ kind })}
        />
        <AutomationFilter value={filters.automation} onChange={(automation) => set({ automation })} />
        <CustomerFilter value={filters} onChange={set} />
      </div>
      <Loaded query={upcoming}>
        {({ entries, schedules, unfollowed }) => (
          <>
            {[...new Set(entries.map(({ at }) => dayOf(at)))].map((day) => (
              <Card key={day} title={day}>
                <ul className="lines">
                  {entries
                    .filter(({ at }) => dayOf(at) === day)
                    .map((entry) => (
                      <EntryLine key={entry.id} entry={entry} />
                    ))}
                </ul>
              </Card>
            ))}
            {!entries.length && !upcoming.hasNextPage && (
              <Empty icon={CalendarClock} title={isFiltered ? "Nothing matches these filters" : "Nothing is due"}>
                <p>What waiting runs will send, charge or cancel appears here before it happens.</p>
              </Empty>
            )}
            {upcoming.hasNextPage && (
              <Button className="more" busy={upcoming.isFetchingNextPage} onClick={() => upcoming.fetchNextPage()}>
                {entries.length ? "Show more" : "Nothing found so far. Look further"}
              </Button>
            )}
            {schedules.length > 0 && (
              <Card title="Scheduled automations">
                <ul className="lines">
                  {schedules.map(({ automation, at, steps }) => (
                    <Line
                      key={`${automation} ${at}`}
                      title={<Link href={pageOf(automation)}>{automation}</Link>}
                      about={[
                        <Time key="at" at={at} />,
                        `May lead to ${[...new Set(Object.values(steps))].join(" and ").replace("call", "other runs")}`,
                      ]}
                    />
                  ))}
                </ul>
              </Card>
            )}
            {unfollowed.map(({ run_id, reason }) => (
              <Notice key={run_id}>
                <Link href={`/runs/${run_id}`}>A run</Link> may do more than is listed. <Sentence text={reason} />
              </Notice>
            ))}
          </>
        )}
      </Loaded>
    </>
  );
}

function EntryLine({ entry }: { entry: Entry }) {
  const conditions = entry.depends_on.map((each) => (
    <li key={each}>
      <Sentence text={each} />
    </li>
  ));
  return (
    <Line
      lead={entry.at && new Date(entry.at).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" })}
      title={
        <>
          <What entry={entry} />
          {STATES[entry.state] && <Badge tone={entry.state === "held" ? "warn" : "quiet"}>{STATES[entry.state]}</Badge>}
          {entry.certain && entry.state !== "skipped" && <Badge tone="good">Certain</Badge>}
        </>
      }
      about={[
        <Customer key="who" of={entry} />,
        entry.to,
        entry.automation,
        conditions.length === 1 && <Sentence key="why" text={`depends on ${entry.depends_on[0]}`} />,
      ]}
      actions={<Orders entry={entry} />}
      footer={
        conditions.length > 1 && (
          <details className="quiet">
            <summary>Only if {conditions.length} conditions hold</summary>
            <ul>{conditions}</ul>
          </details>
        )
      }
    />
  );
}

function Orders({ entry }: { entry: Entry }) {
  const order = (action: "hold" | "release" | "skip" | "send_now") => () =>
    api.post("/upcoming/{entry_id}/{action}", { path: { entry_id: entry.id, action } });
  const noun = nounOf(entry);
  const which = <strong>{titleOf(entry)}</strong>;
  const now = { charge: "Charge now", cancellation: "Do it now" }[noun as string] ?? "Send now";
  if (entry.state === "held" || entry.state === "skipped") {
    return (
      <>
        <Confirmed
          label={entry.state === "held" ? "Release" : "Undo skip"}
          title={`Let this ${noun} go ahead?`}
          act={order("release")}
          done="Released."
        >
          {which}
          <p>It goes at its time, or at once if that has passed.</p>
        </Confirmed>
        {entry.state === "held" && <Skip entry={entry} act={order("skip")} />}
      </>
    );
  }
  return (
    <>
      <AtOnce label="Hold" act={order("hold")} done="Held until someone releases it." />
      <Skip entry={entry} act={order("skip")} />
      <Confirmed label={now} title={`${now}?`} act={order("send_now")} done="It is next to go.">
        {which}
        <p>
          The pauses before it end now, so all that follows in this run comes sooner too. Opt-outs and paid invoices
          still stop it.
        </p>
      </Confirmed>
    </>
  );
}

const Skip = ({ entry, act }: { entry: Entry; act: () => Promise<unknown> }) => (
  <Confirmed label="Skip" title={`Skip this ${nounOf(entry)}?`} danger act={act} done="Skipped.">
    <strong>{titleOf(entry)}</strong>
    <p>The run goes on without it.</p>
  </Confirmed>
);
