import { Plus, X } from "lucide-react";
import { useState } from "react";
import type { CatalogField } from "../api/catalog";
import { Button } from "../ui/Button";
import { TextInput, type TextProps } from "./TextInput";
import { useTyping } from "./useTyping";
import { hasReference, isScalar, isValues, numberOf, scalarOf, valuesOf } from "./values";
import { parseYaml, toYaml } from "./yaml";

const showLines = (value: unknown) => (Array.isArray(value) ? value.join("\n") : String(value ?? ""));
const isLoneReference = (text: string) => /^\{\{[^{}]*\}\}$/.test(text);

/** A list, an object or any value: in the simplest input that shows all of it, or else as YAML. */
export function StructuredInput({ field, ...input }: { field: CatalogField } & TextProps) {
  const { value } = input;
  const [wantsYaml, setWantsYaml] = useState(field.name === "fields" && field.type === "array" && !!field.required);
  const isFlat = isScalar(value) || Object.values(value as object).every((part) => part !== null && isScalar(part));
  const isText = (part: unknown) => typeof part === "string" && !part.includes("\n");
  // Days are counted in numbers. Other lists hold ids and names, which stay text.
  const readLine = /days/i.test(field.name) ? numberOf : String;
  const fits = isFlat && (!Array.isArray(value) || (field.type === "array" && value.every(isText)));
  const isYaml = wantsYaml || !fits;

  function simple() {
    if (isValues(value) || (field.type === "object" && !hasReference(value))) return <Pairs {...input} />;
    if (field.type !== "array") return <TextInput {...input} read={scalarOf} />;
    const read = (text: string) => (isLoneReference(text) ? text : text.split("\n").filter(Boolean).map(readLine));
    return <TextInput {...input} lines placeholder="One on each line" show={showLines} read={read} />;
  }

  return (
    <div className="structured">
      {isYaml ? <TextInput {...input} lines className="mono" show={toYaml} read={parseYaml} /> : simple()}
      {fits && !/I[dD]$/.test(field.name) && (
        <button type="button" className="link" onClick={() => setWantsYaml(!wantsYaml)}>
          {isYaml ? "Use the simple input" : "Write as YAML"}
        </button>
      )}
    </div>
  );
}

type Pair = [string, unknown];

function readPairs(pairs: Pair[]) {
  const named = pairs.filter(([name]) => name);
  if (new Set(named.map(([name]) => name)).size < named.length) throw new Error("Two entries have the same name.");
  return named.length ? Object.fromEntries(named) : undefined;
}

function Pairs({ label, value, onChange, refer }: TextProps) {
  const [pairs, setPairs, error] = useTyping(value, (given) => Object.entries(valuesOf(given)), readPairs, onChange);
  const put = (at: number, ...replacement: Pair[]) =>
    setPairs(pairs.flatMap((pair, index) => (index === at ? replacement : [pair])));
  return (
    <div className="pairs">
      {pairs.map(([name, part], index) => (
        <div key={index} className="pair">
          <input
            aria-label={`${label}: name ${index + 1}`}
            placeholder="Name"
            value={name}
            onChange={(event) => put(index, [event.target.value, part])}
          />
          <TextInput
            label={`${label}: value ${index + 1}`}
            placeholder="Value"
            refer={refer}
            value={part === "" ? undefined : part}
            read={label === "Headers" ? String : scalarOf}
            onChange={(next) => put(index, [name, next ?? ""])}
          />
          <Button kind="ghost" icon={X} aria-label={`Remove ${name || "this entry"}`} onClick={() => put(index)} />
        </div>
      ))}
      {error && <small className="error">{error}</small>}
      <Button icon={Plus} aria-label={`Add to ${label}`} onClick={() => setPairs([...pairs, ["", ""]])}>
        Add
      </Button>
    </div>
  );
}
