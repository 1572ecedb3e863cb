import { useState } from "react";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { useGet } from "../../api/hooks";
import { Comments } from "../../comments/Comments";
import { useComments, withComments } from "../../comments/useComments";
import { Diagram, type Mark } from "../../diagram/Diagram";
import { type Document, findStep } from "../../document";
import { useCan } from "../../shell/me";
import { Dialog } from "../../ui/Dialog";
import { Card, Loaded } from "../../ui/Page";
import { Table } from "../../ui/Table";
import { counted, Facts, words } from "../../ui/values";
import { Outcomes } from "./Outcomes";
import { Starts } from "./Starts";
import { pageOf, runsOf, type Summary } from "./shared";
import { Triggers } from "./Triggers";

function markOf({ waiting, passed, failed }: Schemas["StepCount"], more: string): Mark {
  const parts = [
    waiting && `${waiting.toLocaleString()}${more} waiting`,
    failed && `${failed} failed`,
    passed && `${passed} passed`,
  ];
  return { tone: failed ? "bad" : waiting ? "info" : "quiet", label: parts.filter(Boolean).join(" · ") };
}

export function Overview({ summary }: { summary: Summary }) {
  const { name, version: active } = summary.automation;
  const number = active ?? summary.draft ?? 1;
  const version = useGet("/automations/{name}/versions/{number}", { path: { name, number } });
  const counts = useGet("/automations/{name}/step-counts", { path: { name } }, { live: true }).data;
  const canManage = useCan("manage_automations");
  const comments = useComments(name);
  const [discussed, setDiscussed] = useState<string>();
  const more = counts?.capped ? "+" : "";
  const steps = Object.entries(counts?.steps ?? {});
  const marks = Object.fromEntries(steps.map(([key, count]) => [key, markOf(count, more)]));
  return (
    <>
      <Card>
        <Facts
          of={{
            Starts: <Starts summary={summary} />,
            Version: `${number}, ${active ? (summary.automation.on ? "on" : "off") : "a draft"}`,
            "Under way": counts && (
              <Link href={runsOf(name)}>{counted(counts.live, "run").replace(/ (?=run)/, `${more} `)}</Link>
            ),
            "Tasks this month": summary.tasks.toLocaleString(),
            "Latest runs": <Outcomes summary={summary} />,
          }}
        />
      </Card>
      <Loaded query={version}>
        {(found) => {
          const document = found.document as object as Document;
          const elsewhere = steps.filter(([key, count]) => count.waiting && !findStep(document, key));
          return (
            <>
              <Diagram document={document} marks={withComments(marks, comments)} onSelect={setDiscussed} />
              {discussed && (
                <Dialog title={words(discussed)} onClose={() => setDiscussed(undefined)}>
                  <div className="stack">
                    <Comments name={name} comments={comments} step={discussed} version={number} />
                    {canManage && (
                      <Link href={pageOf(name, `/edit?step=${encodeURIComponent(discussed)}`)}>
                        Open this step in the editor
                      </Link>
                    )}
                  </div>
                </Dialog>
              )}
              {!!counts?.recent && (
                <small className="quiet">
                  Waiting is as of now. Passed and failed are counted over {counted(counts.recent, "recent run")}.
                  {elsewhere.map(
                    ([key, { waiting }]) =>
                      ` At ${words(key)}, a step of an earlier version: ${waiting}${more} waiting.`,
                  )}
                </small>
              )}
            </>
          );
        }}
      </Loaded>
      <Splits name={name} />
      {canManage && <Triggers name={name} />}
    </>
  );
}

function Splits({ name }: { name: string }) {
  const rows = useGet("/automations/{name}/splits", { path: { name } }).data?.data;
  if (!rows?.length) return null;
  return (
    <>
      <h2>Split results</h2>
      <Table
        label="Split results"
        rows={rows}
        rowKey={(row) => `${row.step} ${row.variant}`}
        empty={null}
        columns={{
          Split: (row) => words(row.step),
          Variant: (row) => words(row.variant),
          Customers: (row) => row.subjects.toLocaleString(),
          "Reached the goal": (row) => row.converted.toLocaleString(),
          Rate: (row) => Number(String(row.rate)).toLocaleString([], { style: "percent", maximumFractionDigits: 1 }),
        }}
      />
    </>
  );
}
