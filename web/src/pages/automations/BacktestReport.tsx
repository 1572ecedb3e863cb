import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Page";
import { counted, words } from "../../ui/values";

type Report = NonNullable<Schemas["BacktestView"]["report"]>;
type Difference = Report["customers"][number]["differences"][number];

const CUSTOMERS_AT_FIRST = 5;
const UNITS = { day: 86400, hour: 3600, minute: 60, second: 1 };

function told({ kind, step, live, draft, other_content, seconds_later }: Difference): string {
  const [noun, where] = [words(kind).toLowerCase().slice(0, -1), step ? ` (${words(step)})` : ""];
  if (draft !== live) return counted(Math.abs(draft - live), noun, draft > live ? "more " : "fewer ") + where;
  const shift = Math.abs(seconds_later);
  const unit = Object.entries(UNITS).find(([, size]) => shift >= size);
  const when = unit && `${counted(Math.round(shift / unit[1]), unit[0])} ${seconds_later > 0 ? "later" : "earlier"}`;
  return `${counted(draft, noun)}${where} ${[when, other_content && "with other content"].filter(Boolean).join(" and ")}`;
}

export function BacktestReport({ report, number }: { report: Report; number: number }) {
  const [shown, setShown] = useState(CUSTOMERS_AT_FIRST);
  const { customers, customers_affected: affected, live_version: live, assumptions } = report;
  const totals = Object.entries({ ...report.totals, runs_still_waiting: report.still_waiting })
    .map(([kind, { live = 0, draft = 0 }]) => ({ kind, live, draft }))
    .filter((count) => count.live || count.draft);
  const outcome = affected
    ? `${counted(affected, "customer")} would have been treated differently`
    : customers.length
      ? "some runs would have gone differently"
      : "nothing would have gone differently";
  return (
    <>
      <Notice tone={customers.length ? "warn" : "info"}>
        {totals.length
          ? `Over the last 90 days, ${outcome} than ${live ? `under version ${live}` : "with no automation"}.`
          : "Nothing in the last 90 days would have started this automation, so there is no difference to show."}
      </Notice>
      {totals.length > 0 && (
        <table className="figures" aria-label="Totals">
          <thead>
            <tr>
              <td />
              <th scope="col">{live ? `Version ${live}` : "Now"}</th>
              <th scope="col">Version {number}</th>
              <th scope="col">Change</th>
            </tr>
          </thead>
          <tbody>
            {totals.map(({ kind, ...count }) => (
              <tr key={kind}>
                <th scope="row">{words(kind)}</th>
                <td>{count.live.toLocaleString()}</td>
                <td>{count.draft.toLocaleString()}</td>
                <td>
                  {count.draft !== count.live && (
                    <strong>{(count.draft - count.live).toLocaleString([], { signDisplay: "always" })}</strong>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {report.failures.map(({ step, runs, example }) => (
        <Notice key={step} tone="bad">
          {counted(runs, "run")} would have failed{step && ` at ${words(step)}`}, such as: {example}
        </Notice>
      ))}
      {customers.length > 0 && (
        <section>
          <h3>Who is affected</h3>
          <ul className="points">
            {customers.slice(0, shown).map(({ customer, differences }) => (
              <li key={customer}>
                <strong>{customer ?? "No customer"}</strong>: {differences.map(told).join("; ")}
              </li>
            ))}
          </ul>
          {customers.length > shown ? (
            <Button onClick={() => setShown(shown * 10)}>Show more customers</Button>
          ) : (
            affected > customers.length && <p className="quiet">Only the first 1,000 are listed.</p>
          )}
        </section>
      )}
      {assumptions.length > 0 && (
        <section>
          <h3>What it had to assume</h3>
          <ul className="points">
            {assumptions.map(({ automation, step, assumed, live, draft }) => (
              <li key={`${automation} ${step} ${assumed}`}>
                <strong>{words(step)}</strong>
                {automation !== report.automation && ` in ${automation}`}: {assumed}{" "}
                <span className="quiet">
                  ({counted(draft, "time")}
                  {live > 0 && `, and ${live.toLocaleString()} for the active version`})
                </span>
              </li>
            ))}
          </ul>
        </section>
      )}
      {report.unknowns.length > 0 && (
        <details>
          <summary>What a backtest cannot know</summary>
          <ul className="points">
            {report.unknowns.map((unknown) => (
              <li key={unknown}>{unknown}</li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}
