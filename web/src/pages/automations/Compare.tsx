import { GitCompare } from "lucide-react";
import { useGet, useList } from "../../api/hooks";
import { Diagram, type Marks } from "../../diagram/Diagram";
import type { Document } from "../../document";
import { useQueryValues } from "../../ui/address";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Card, Empty, Loaded } from "../../ui/Page";
import { words } from "../../ui/values";
import { Changes, changeMarks, useChanges } from "./Changes";
import type { Summary } from "./shared";

export function Compare({ summary: { automation, draft } }: { summary: Summary }) {
  const { name, version: active } = automation;
  const [values, change] = useQueryValues();
  const list = useList("/automations/{name}/versions", { path: { name } });
  const to = Number(values.get("to")) || draft || active || 1;
  const from = Number(values.get("from")) || (active && active !== to ? active : Math.max(1, to - 1));
  return (
    <Loaded query={list}>
      {(versions) => {
        if (versions.length < 2) {
          return (
            <Empty icon={GitCompare} title="There is only one version">
              <p>Each saved change makes another, and you can compare any two here.</p>
            </Empty>
          );
        }
        const statuses = new Map(versions.map((each) => [each.number, each.status]));
        const choice = (side: "from" | "to", value: number) => (
          <Field label={words(side)}>
            <select value={value} onChange={(event) => change({ from, to, [side]: event.target.value })}>
              {[...new Set([...statuses.keys(), value])].map((number) => (
                <option key={number} value={number}>
                  Version {number}
                  {(statuses.get(number) ?? "inactive") !== "inactive" && ` (${statuses.get(number)})`}
                </option>
              ))}
            </select>
          </Field>
        );
        return (
          <>
            <div className="row filters compare-choices">
              {choice("from", from)}
              {choice("to", to)}
              {list.hasNextPage && <Button onClick={() => list.fetchNextPage()}>List older versions</Button>}
            </div>
            <Card title="What changed">
              <Changes name={name} from={from} to={to} />
            </Card>
            <Drawn name={name} from={from} to={to} />
          </>
        );
      }}
    </Loaded>
  );
}

function Drawn({ name, from, to }: { name: string; from: number; to: number }) {
  const marks = changeMarks(useChanges({ name, from, to }).data?.data ?? []);
  return (
    <div className="side-by-side">
      <Side name={name} number={from} marks={marks} />
      <Side name={name} number={to} marks={marks} />
    </div>
  );
}

function Side({ name, number, marks }: { name: string; number: number; marks: Marks }) {
  return (
    <section className="stack">
      <h2>Version {number}</h2>
      <Loaded query={useGet("/automations/{name}/versions/{number}", { path: { name, number } })}>
        {({ document }) => <Diagram key={number} document={document as object as Document} marks={marks} />}
      </Loaded>
    </section>
  );
}
