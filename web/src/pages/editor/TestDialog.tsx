import { useState } from "react";
import type { CatalogField } from "../../api/catalog";
import { api } from "../../api/client";
import { useAction, useList } from "../../api/hooks";
import { configOf, isTrigger, type Step, stepTitle, topSteps } from "../../document";
import { FieldsForm } from "../../forms/FieldsForm";
import { type Values, valuesOf } from "../../forms/values";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Loaded, Notice } from "../../ui/Page";
import { RunView } from "../history/RunView";
import { useEditing } from "./editing";
import { useAsked } from "./useAsked";

const ANY_PAYLOAD: CatalogField = { name: "payload", type: "object", description: "The fields that the event brings." };

export function TestDialog({ version, onClose }: { version: number; onClose: () => void }) {
  const { document } = useEditing();
  const triggers = topSteps(document).filter(isTrigger);
  const [trigger, setTrigger] = useState(triggers[0]);
  const [runId, setRunId] = useState<string>();
  return (
    <Dialog title="Test this draft" wide onClose={onClose}>
      {runId && (
        <div className="stack">
          <RunView runId={runId} />
          <footer className="row end">
            <Button onClick={() => setRunId(undefined)}>Change the sample</Button>
            <Button kind="primary" onClick={onClose}>
              Back to editing
            </Button>
          </footer>
        </div>
      )}
      <div hidden={!!runId}>
        <div className="stack">
          <p className="quiet">
            Nothing is sent, charged or changed, and waits are passed over. Where steps read a record, such as an
            invoice, give the ID of a stored one.
          </p>
          {triggers.length > 1 && (
            <Field label="Trigger">
              <select value={trigger?.key} onChange={({ target }) => setTrigger(triggers[target.selectedIndex])}>
                {triggers.map((each) => (
                  <option key={each.key} value={each.key}>
                    {stepTitle(each)}
                  </option>
                ))}
              </select>
            </Field>
          )}
          <Sample key={trigger?.key} trigger={trigger} version={version} onRun={setRunId} />
        </div>
      </div>
    </Dialog>
  );
}

function Sample({ trigger, version, onRun }: { trigger?: Step; version: number; onRun: (id: string) => void }) {
  const { document } = useEditing();
  const name = trigger && (configOf(trigger).event_name as string | undefined);
  const offered = useAsked("/drafts/sample", document, { trigger: trigger?.key });
  const latest = useList("/events", { query: { name, limit: 1 } }, { enabled: !!name }).data?.[0];
  const offers = offered.data?.fields ?? [];
  const [edited, setPayload] = useState<Values>();
  const [typedEmail, setEmail] = useState<string>();
  const payload = edited ?? offered.data?.payload ?? {};
  const namesCustomer = [payload.contactId, payload.accountId].some((id) => id && !String(id).startsWith("sample_"));
  const email = typedEmail ?? (namesCustomer ? "" : "alex@example.com");
  const run = useAction(
    () =>
      api.post("/automations/{name}/test", {
        path: { name: document.name },
        body: { version, payload, trigger: trigger?.key, email: email || null },
      }),
    { quiet: true, after: ({ id }) => onRun(id) },
  );

  return (
    <Loaded query={offered}>
      {() => (
        <form
          className="stack sample"
          onSubmit={(event) => {
            event.preventDefault();
            run.mutate();
          }}
        >
          {offers.length ? (
            <FieldsForm fields={offers} open="all" value={payload} onChange={setPayload} />
          ) : (
            <FieldsForm
              fields={[ANY_PAYLOAD]}
              open="all"
              value={{ payload: edited }}
              onChange={(next) => setPayload(next.payload === undefined ? undefined : valuesOf(next.payload))}
            />
          )}
          <Field
            label="Customer's email"
            hint="It need not be a real contact's. Leave it empty to use the event's own."
          >
            <input type="email" value={email} onChange={(event) => setEmail(event.target.value)} />
          </Field>
          {run.error && <Notice tone="bad">{run.error.message}</Notice>}
          <footer className="row end">
            {latest && (
              <Button
                onClick={() => {
                  setPayload(latest.payload);
                  if (latest.contact_id || latest.account_id) setEmail("");
                }}
              >
                Fill in from the latest real event
              </Button>
            )}
            <Button type="submit" kind="primary" busy={run.isPending}>
              Run the test
            </Button>
          </footer>
        </form>
      )}
    </Loaded>
  );
}
