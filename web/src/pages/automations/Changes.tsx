import type { Schemas } from "../../api/client";
import { useGet } from "../../api/hooks";
import type { Marks } from "../../diagram/marks";
import { labelOf } from "../../forms/FieldsForm";
import { isScalar, valuesOf } from "../../forms/values";
import { toYaml } from "../../forms/yaml";
import { Loaded } from "../../ui/Page";
import { Badge, type Tone, words } from "../../ui/values";
import "./changes.css";

type Change = Schemas["Change"];
interface Pair {
  name: string;
  from: number;
  to: number;
}

const CHANGE_TONES: Record<Change["kind"], Tone> = {
  added: "good",
  removed: "bad",
  changed: "warn",
  moved: "info",
};

export const useChanges = ({ name, from, to }: Pair) =>
  useGet("/automations/{name}/versions/{number}/changes", { path: { name, number: from }, query: { to } });

export function Changes(pair: Pair) {
  return (
    <Loaded query={useChanges(pair)}>
      {({ data }) =>
        data.length ? <ChangeList changes={data} /> : <p className="quiet">These versions are the same.</p>
      }
    </Loaded>
  );
}

export function ChangeList({ changes }: { changes: Change[] }) {
  return (
    <ul className="changes" aria-label="Changes">
      {changes.map((change) => (
        <li key={`${change.kind} ${change.step} ${change.field}`}>
          <Badge tone={CHANGE_TONES[change.kind]}>{words(change.kind)}</Badge>
          <div className="pre">
            <strong>{change.step ? words(String(change.step)) : "The automation"}</strong>: <Told {...change} />
            {!change.field && change.kind === "added" && <Settings of={valuesOf(change.after).config} />}
          </div>
        </li>
      ))}
    </ul>
  );
}

export function changeMarks(changes: Change[]): Marks {
  const marks: Marks = {};
  for (const change of changes) {
    const kind = change.field ? "changed" : change.kind;
    if (change.step) marks[change.step] = { tone: CHANGE_TONES[kind], label: words(kind) };
  }
  return marks;
}

const shown = (value: unknown) => (isScalar(value) ? String(value ?? "nothing") : toYaml(value).trim());
const place = (value: unknown) => words(String(value).replace(/ in steps$/, "")).toLowerCase();

/** The diagram shows one line of a step, which may not be where it sends or what it says. */
function Settings({ of }: { of: unknown }) {
  if (!Object.keys(valuesOf(of)).length) return null;
  return (
    <details>
      <summary>Settings</summary>
      <pre className="pre">{shown(of)}</pre>
    </details>
  );
}

function Told({ kind, field, before, after }: Change) {
  if (kind === "moved") return `now ${place(after)}, and was ${place(before)}`;
  if (!field) return `the whole step (${words(String(valuesOf(after ?? before).type))})`;
  const path = field.replace(/^config\./, "").split(".");
  return (
    <>
      {path.map(labelOf).join(" › ")} {kind === "changed" && "from "}
      {kind !== "added" && <del>{shown(before)}</del>}
      {kind === "changed" && " to "}
      {kind !== "removed" && <ins>{shown(after)}</ins>}
    </>
  );
}
