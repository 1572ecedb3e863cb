import { useState } from "react";
import type { Values } from "../../../forms/values";
import { Button } from "../../../ui/Button";
import { Input, Select } from "../../../ui/inputs";
import { Table } from "../../../ui/Table";
import { words } from "../../../ui/values";
import type { Kind } from "../kinds";
import { labelOf, shown } from "../Value";
import { Rejections } from "./Outcome";
import type { Preview } from "./requests";

const ALSO_OF_CONTACTS = ["unsubscribed", "subscribed", "status", "unsubscribed_at", "segments"];
const MOST_COLUMNS = 6;

function targetsOf(kind: Kind, current = "property"): [string, string][] {
  const fields = kind.fields.filter((field) => field.type !== "object").map((field) => field.name);
  const names = new Set([...fields, ...(kind.name === "contact" ? ALSO_OF_CONTACTS : []), "id", current]);
  for (const other of ["property", "ignore"]) names.delete(other);
  return [
    ...[...names].map((name): [string, string] => [name, words(name)]),
    ["property", "A field of your own"],
    ["ignore", "Leave it out"],
  ];
}

interface Props {
  kind: Kind;
  onMap: (heading: string, target: string) => void;
}

export function Columns({
  kind,
  preview,
  chosen,
  onMap,
}: Props & { preview: Preview; chosen: Record<string, string> }) {
  const seen = new Set<string>();
  return (
    <fieldset className="choices">
      <legend>Where each column goes</legend>
      <div className="two-up">
        {preview.columns
          .filter(({ heading }) => heading && !seen.has(heading) && seen.add(heading))
          .map(({ heading, target }) => {
            const found = target.startsWith("properties.") ? "property" : target;
            const value = Object.hasOwn(chosen, heading) ? chosen[heading] : found;
            return (
              <Select
                key={heading}
                label={heading}
                value={value}
                options={targetsOf(kind, value)}
                onChange={(event) => onMap(heading, event.target.value)}
              />
            );
          })}
      </div>
    </fieldset>
  );
}

/** For a file that is refused before its columns are known. */
export function NamedColumn({ kind, onMap }: Props) {
  const [heading, setHeading] = useState("");
  const [target, setTarget] = useState(kind.name === "contact" ? "email" : "id");
  return (
    <div className="copyable">
      <div className="two-up">
        <Input label="The column headed" value={heading} onChange={(event) => setHeading(event.target.value)} />
        <Select
          label="Goes to"
          value={target}
          options={targetsOf(kind)}
          onChange={(event) => setTarget(event.target.value)}
        />
      </div>
      <Button disabled={!heading.trim()} onClick={() => onMap(heading.trim(), target)}>
        Map it
      </Button>
    </div>
  );
}

export function FirstRows({ preview: { rows, rejections, findings } }: { preview: Preview }) {
  const names = [...new Set(rows.flatMap(Object.keys))].slice(0, MOST_COLUMNS);
  return (
    <>
      <h3>The first rows</h3>
      {findings.length > 0 && <p className="quiet">{findings.join(" ")}</p>}
      <Table
        label="The first rows"
        rows={rows}
        rowKey={(_, index) => index}
        columns={Object.fromEntries(names.map((name) => [labelOf(name), (row: Values) => shown(row, name)]))}
        empty={<p className="quiet">None of them can be imported.</p>}
      />
      <Rejections rows={rejections} />
    </>
  );
}
