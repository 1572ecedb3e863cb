import { History } from "lucide-react";
import { useState } from "react";
import { Link, useSearch } from "wouter";
import type { Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Empty, Page } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Badge, counted, Status, Time, words } from "../../ui/values";
import { Customer } from "./Customer";
import { AutomationFilter, Choice, CustomerFilter, useFilters } from "./Filters";
import { BulkAction } from "./RunActions";
import { Sentence } from "./Sentence";

type Run = Schemas["RunView"];

export const TABS: [string, string][] = [
  ["Runs", "/runs"],
  ["Events", "/events"],
];
const STATUSES: [string, string][] = [
  ["", "Any status"],
  ["running", "Running"],
  ["snoozed", "Waiting"],
  ["success", "Success"],
  ["error", "Error"],
  ["halted", "Halted"],
  ["missed", "Missed"],
];

const verbsFor = (status: string) =>
  status === "error"
    ? (["retry"] as const)
    : ["running", "snoozed"].includes(status)
      ? (["wake", "halt"] as const)
      : [];

export function Runs() {
  const [filters, set, isFiltered] = useFilters("automation", "status", "contact", "account");
  const query = { ...filters, status: filters.status as Run["status"] | undefined };
  const list = useList("/runs", { query }, { live: true });
  const search = useSearch();
  const [ticks, setTicks] = useState({ search, ids: [] as string[] });
  const ticked = list.data?.filter((run) => ticks.search === search && ticks.ids.includes(run.id)) ?? [];
  const ids = ticked.map((run) => run.id);
  const tick = (next: string[]) => setTicks({ search, ids: next });
  const canChoose = useCan("manage_automations");

  const checkbox = (run: Run) =>
    verbsFor(run.status).length > 0 && (
      <input
        type="checkbox"
        aria-label={`Choose the run of ${run.automation} from ${new Date(run.started_at).toLocaleString()}`}
        checked={ids.includes(run.id)}
        onChange={(event) => tick(event.target.checked ? [...ids, run.id] : ids.filter((id) => id !== run.id))}
      />
    );
  return (
    <Page title="History" about="Every run, newest first." tabs={TABS}>
      <div className="row spread">
        <div className="row filters history-filters">
          <AutomationFilter value={filters.automation} onChange={(automation) => set({ automation })} />
          <Choice label="Status" options={STATUSES} value={filters.status} onChange={(status) => set({ status })} />
          <CustomerFilter value={filters} onChange={set} />
        </div>
        <div className="row">
          {ticked.length > 0 && <span className="quiet">{ticked.length} chosen</span>}
          {[...new Set(ticked.flatMap((run) => verbsFor(run.status)))].map((verb) => (
            <BulkAction
              key={verb}
              verb={verb}
              choice={{ ids }}
              which={counted(ids.length, "run")}
              after={() => tick([])}
            />
          ))}
          {!ticked.length &&
            Boolean(list.data?.length) &&
            verbsFor(filters.status ?? "").map((verb) => (
              <BulkAction key={verb} verb={verb} choice={query} which="all runs that match these filters" />
            ))}
        </div>
      </div>
      <div className={canChoose ? "stack choosable" : "stack"}>
        <PagedTable
          list={list}
          label="Runs"
          rowKey={(run) => run.id}
          columns={{
            ...(canChoose && { _Choose: checkbox }),
            Automation: (run) => (
              <Link className="unbroken" href={`/runs/${run.id}`}>
                {run.automation}
              </Link>
            ),
            Status: (run) => <RunStatus run={run} />,
            Customer: (run) => <Customer of={run} />,
            Outcome: (run) => <Outcome run={run} />,
            Started: (run) => <Time at={run.started_at} />,
          }}
          empty={
            <Empty icon={History} title={isFiltered ? "No runs match these filters" : "Nothing has run yet"}>
              {isFiltered ? (
                <Link href="/runs">Show all runs</Link>
              ) : (
                <p>
                  A run starts when an event reaches an <Link href="/automations">automation</Link> that is on.
                </p>
              )}
            </Empty>
          }
        />
      </div>
    </Page>
  );
}

export const RunStatus = ({ run }: { run: Run }) => (
  <span className="row">
    <Status is={run.status} />
    {run.needs === "unknown_outcome" && <Badge tone="warn">Outcome unknown</Badge>}
    {run.test && <Badge>Test</Badge>}
  </span>
);

export function Outcome({ run: { error, reason } }: { run: Run }) {
  if (!error && !reason) return null;
  const where = error?.step ? `${words(String(error.step))}: ` : "";
  return <span className="quiet">{error ? `${where}${error.message}` : <Sentence text={reason} />}</span>;
}
