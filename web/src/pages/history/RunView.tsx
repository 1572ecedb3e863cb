import { useEffect, useMemo, useRef, useState } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { queries, useGet } from "../../api/hooks";
import { Diagram } from "../../diagram/Diagram";
import { type Document, findStep, stepTitle, typeTitle } from "../../document";
import { Card, Loaded } from "../../ui/Page";
import { Badge, Facts, Time, words } from "../../ui/values";
import { pageOf } from "../automations/shared";
import { Customer } from "./Customer";
import { Data } from "./Data";
import { Choice } from "./Filters";
import { markOf, marksOf, mostTelling } from "./marks";
import { RunAction } from "./RunActions";
import { RunNotices } from "./RunNotices";
import { RunStatus } from "./Runs";
import { StepPanel } from "./StepPanel";
import "./history.css";

type Run = Schemas["RunDetail"];

const BUSY_MS = 700;
const WAITING_MS = 5000;

/** Read the run again while it is live, and its steps when it has moved. */
function useFollowed(runId: string) {
  const reading = useGet("/runs/{run_id}", { path: { run_id: runId } });
  const { data: run, refetch } = reading;
  useEffect(() => {
    if (!run || run.finished_at) return;
    const timer = setInterval(() => refetch({ cancelRefetch: false }), run.status === "running" ? BUSY_MS : WAITING_MS);
    return () => clearInterval(timer);
  }, [run, refetch]);
  const progress = run && [run.status, run.tasks, run.steps.map((step) => step.status + step.attempts.length)].join();
  const seen = useRef(progress);
  useEffect(() => {
    for (const part of seen.current && seen.current !== progress ? ["path", "steps"] : []) {
      void queries.invalidateQueries({ queryKey: [`/runs/{run_id}/${part}`] });
    }
    seen.current = progress;
  }, [progress]);
  return reading;
}

export function RunView({ runId }: { runId: string }) {
  return (
    <Loaded query={useFollowed(runId)}>
      {(run) => (
        <div className="stack run-view" key={run.id}>
          <Summary run={run} />
          <RunNotices run={run} />
          <Steps run={run} />
          <Data title="The run's output" value={run.output} />
        </div>
      )}
    </Loaded>
  );
}

function Summary({ run }: { run: Run }) {
  const waitsOn = (...kinds: string[]) => run.waiting.some(({ kind, until }) => until && kinds.includes(kind ?? ""));
  const verbs = [
    run.needs === "unknown_outcome" && "acknowledge",
    run.status === "error" && "retry",
    run.needs === "failure" && "dismiss",
    waitsOn("timer", "data", "postponed") && "wake",
    waitsOn("event", "answer") && "time_out",
    !run.finished_at && "halt",
  ] as const;
  return (
    <Card>
      <div className="row spread">
        <RunStatus run={run} />
        <div className="row">{verbs.map((verb) => verb && <RunAction key={verb} verb={verb} runId={run.id} />)}</div>
      </div>
      <Facts
        of={{
          Automation: (
            <Link href={pageOf(run.automation)}>
              {run.automation}, version {run.version}
            </Link>
          ),
          Customer: (run.contact_id || run.account_id) && <Customer of={run} />,
          Started: <Time at={run.started_at} />,
          Ended: run.finished_at && <Time at={run.finished_at} />,
          "Started by": run.cause?.startsWith("run_") && <Link href={`/runs/${run.cause}`}>Another run</Link>,
          Tasks: run.tasks,
        }}
      />
    </Card>
  );
}

function Steps({ run }: { run: Run }) {
  const version = useGet("/automations/{name}/versions/{number}", {
    path: { name: run.automation, number: run.version },
  });
  const reached = useGet("/runs/{run_id}/path", { path: { run_id: run.id } });
  const [chosen, choose] = useState<string>();
  const drawing = useRef<HTMLDivElement>(null);
  const document = version.data?.document as Document | undefined;
  const path = reached.data?.data;
  const marks = useMemo(() => document && path && marksOf(document, path), [document, path]);
  if (!path) return <Loaded query={reached}>{() => null}</Loaded>;

  const key = chosen ?? mostTelling(path)?.key;
  const tally = path.find((each) => each.key === key);
  const drawnKey = key?.replace("[]", "");
  const step = document && drawnKey ? findStep(document, drawnKey) : undefined;
  const options = path.map((each, index): [string, string] => [
    each.key,
    `${index + 1}. ${words(each.key.replace("[]", ", each item"))} · ${markOf(each).label}`,
  ]);
  const mark = tally && markOf(tally);
  const items = path.find((each) => each.key === `${key}[]`);
  function show(next: string) {
    choose(next);
    const panel = drawing.current?.nextElementSibling;
    // On a narrow screen the details are below the diagram.
    if (panel && panel.getBoundingClientRect().top > window.innerHeight) panel.scrollIntoView({ block: "center" });
  }
  return (
    <div className="run-steps">
      {document && (
        <div className="run-diagram" ref={drawing}>
          <Diagram document={document} marks={marks} selected={drawnKey} onSelect={show} />
        </div>
      )}
      <Card
        title={step ? stepTitle(step) : typeTitle(tally?.type ?? "step")}
        actions={mark && <Badge tone={mark.tone}>{mark.label}</Badge>}
      >
        <Choice
          label="Step"
          options={tally ? options : [["", "Choose a step"], ...options]}
          value={tally?.key}
          onChange={choose}
        />
        {tally ? (
          <StepPanel key={key} run={run} tally={tally} />
        ) : (
          <p className="quiet">The run has not reached this step.</p>
        )}
        {items && <StepPanel key={items.key} run={run} tally={items} />}
      </Card>
    </div>
  );
}
