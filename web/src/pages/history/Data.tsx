import { useState } from "react";
import { isLosslessNumber } from "../../api/json";
import { JsonView, Time, words } from "../../ui/values";

const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/;
const MOST_ITEMS = 25;
const DEEPEST = 3;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isLosslessNumber(value);

const isBlank = (value: unknown) =>
  value == null || ((Array.isArray(value) || isRecord(value)) && !Object.keys(value).length);

/** Values by name, in plain words. The exact JSON is a click away. */
export function Data({ title, value }: { title: string; value: unknown }) {
  const [isExact, setExact] = useState(false);
  if (isBlank(value) || (isRecord(value) && Object.values(value).every(isBlank))) return null;
  return (
    <section className="data" aria-label={title}>
      <header className="row spread">
        <h3>{title}</h3>
        <button type="button" className="as-link" onClick={() => setExact(!isExact)}>
          <small>{isExact ? "Show as a list" : "Show as JSON"}</small>
        </button>
      </header>
      {isExact ? <JsonView value={value} /> : <Value value={value} depth={0} />}
    </section>
  );
}

function Value({ value, depth }: { value: unknown; depth: number }) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "string" && INSTANT.test(value)) return <Time at={value} />;
  if (!Array.isArray(value) && !isRecord(value)) return <span className="pre">{String(value)}</span>;
  if (depth === DEEPEST) return <JsonView value={value} />;
  const entries = Object.entries(value).filter(([, each]) => !isBlank(each));
  const shown = Array.isArray(value) ? entries.slice(0, MOST_ITEMS) : entries;
  return (
    <>
      <dl>
        {shown.map(([name, each]) => (
          <div key={name} className={typeof each === "object" && !isLosslessNumber(each) ? "nested" : undefined}>
            <dt>{Array.isArray(value) ? `Item ${Number(name) + 1}` : /^\w+$/.test(name) ? words(name) : name}</dt>
            <dd>
              <Value value={each} depth={depth + 1} />
            </dd>
          </div>
        ))}
      </dl>
      {shown.length < entries.length && <small className="quiet">And {entries.length - shown.length} more</small>}
    </>
  );
}
