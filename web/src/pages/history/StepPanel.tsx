import { ListRestart } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { Button } from "../../ui/Button";
import { Loaded } from "../../ui/Page";
import { Status, Time, words } from "../../ui/values";
import { Attempts } from "./Attempts";
import { Confirmed } from "./Confirmed";
import { Data, isRecord } from "./Data";
import { Choice } from "./Filters";
import { Sentence } from "./Sentence";

type Run = Schemas["RunDetail"];
type StepRecord = Schemas["StepView"];
type StepStatus = "running" | "success" | "skipped" | "error" | "cancelled" | "outcome_unknown";

const ITEMS_A_PAGE = 20;

const itemName = (iteration: string) => `Item ${iteration.replace(/\d+/g, (index) => String(Number(index) + 1))}`;

/** Without what only the engine reads. */
function own(values: unknown, ...hidden: string[]) {
  return isRecord(values)
    ? Object.fromEntries(Object.entries(values).filter(([name]) => !hidden.includes(name)))
    : values;
}

/** What one step did: once, or for each item of a loop or a bulk action. */
export function StepPanel({ run, tally }: { run: Run; tally: Schemas["StepTally"] }) {
  const [status, setStatus] = useState("");
  const query = { key: tally.key, status: (status || undefined) as StepStatus | undefined, limit: ITEMS_A_PAGE };
  const list = useList("/runs/{run_id}/steps", { path: { run_id: run.id }, query });
  const counts = Object.entries(tally.counts);
  const options = counts.map(([each, count]): [string, string] => [each, `${words(each)} (${count})`]);
  return (
    <div className="stack">
      {counts.length > 1 && (
        <Choice label="Items to show" options={[["", "All items"], ...options]} value={status} onChange={setStatus} />
      )}
      <Loaded query={list}>
        {(steps) =>
          steps.map((step) =>
            step.iteration ? (
              <Item key={step.iteration} run={run} step={step} isAlone={steps.length === 1} />
            ) : (
              <Pass key={step.key} run={run} step={step} />
            ),
          )
        }
      </Loaded>
      {list.hasNextPage && (
        <Button className="more" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show more items
        </Button>
      )}
    </div>
  );
}

function Item({ run, step, isAlone }: { run: Run; step: StepRecord; isAlone: boolean }) {
  const [isOpen, setOpen] = useState(isAlone);
  return (
    <details className="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {itemName(step.iteration)} <Status is={step.status} />
      </summary>
      {isOpen && <Pass run={run} step={step} />}
    </details>
  );
}

function Pass({ run, step }: { run: Run; step: StepRecord }) {
  const called = step.type === "call" && isRecord(step.outputs) && step.outputs.run_id;
  const inputs = own(step.inputs, ...(step.type === "trigger" ? [] : ["strand", "batch"]));
  return (
    <div className="stack">
      <div className="row spread">
        <span className="quiet">
          <Time at={step.started_at} />
        </span>
        {run.finished_at && step.type !== "trigger" && !step.key.endsWith("[]") && <Restart run={run} step={step} />}
      </div>
      {step.note && (
        <p>
          <Sentence text={step.note} />
        </p>
      )}
      {typeof called === "string" && <Link href={`/runs/${called}`}>Open the run that it started</Link>}
      <Attempts attempts={step.attempts} />
      <Data title="Input" value={inputs} />
      <Data title="Output" value={step.outputs} />
    </div>
  );
}

function Restart({ run, step: { key, iteration } }: { run: Run; step: StepRecord }) {
  const [, navigate] = useLocation();
  return (
    <Confirmed
      label="Restart from here"
      icon={ListRestart}
      title={`Restart from “${words(key)}”?`}
      act={(form) => {
        const body = { step: key, iteration, test: form.has("test") };
        return api.post("/runs/{run_id}/restart", { path: { run_id: run.id }, body });
      }}
      done="Started a new run."
      after={({ id }) => navigate(`/runs/${id}`)}
    >
      <p>A new run does this step and all after it again, on the active version. What they sent is sent again.</p>
      {!run.test && (
        <label className="row">
          <input type="checkbox" name="test" /> Only as a test, which sends nothing
        </label>
      )}
    </Confirmed>
  );
}
