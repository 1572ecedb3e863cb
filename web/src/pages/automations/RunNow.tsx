import { Play } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { useCatalog } from "../../api/catalog";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { FieldsForm } from "../../forms/FieldsForm";
import { type Values, valuesOf } from "../../forms/values";
import { useCan } from "../../shell/me";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Notice } from "../../ui/Page";
import { words } from "../../ui/values";
import { triggerWords } from "./Starts";
import type { Summary } from "./shared";

const NOT_STARTED: Record<string, string> = {
  condition_not_met: "these details do not meet the trigger’s condition",
  already_handled: "it runs only once for these details, and already has",
};

export function RunNow({ summary }: { summary: Summary }) {
  const [isOpen, setOpen] = useState(false);
  if (!useCan("manage_automations") || !summary.automation.on || !summary.triggers.length) return null;
  return (
    <>
      <Button icon={Play} aria-label={`Run now: ${summary.automation.name}`} onClick={() => setOpen(true)}>
        Run now
      </Button>
      {isOpen && <RunDialog summary={summary} onClose={() => setOpen(false)} />}
    </>
  );
}

/** The chosen trigger, and a field for choosing where there are several. */
export function useTrigger(triggers: Values[]) {
  const [key, setKey] = useState(String(triggers[0]?.key));
  const catalog = useCatalog().data;
  const config = valuesOf(triggers.find((each) => each.key === key)?.config);
  const field = triggers.length > 1 && (
    <Field label="Trigger">
      <select value={key} onChange={(event) => setKey(event.target.value)}>
        {triggers.map((each) => (
          <option key={String(each.key)} value={String(each.key)}>
            {triggerWords(each)}
          </option>
        ))}
      </select>
    </Field>
  );
  return { key, config, field, event: catalog?.events.find((each) => each.name === config.event_name) };
}

export function FreeDetails({ value, onChange }: { value: Values; onChange: (value: Values) => void }) {
  return (
    <FieldsForm
      fields={[{ name: "details", type: "object", description: "What the event would carry.", fixed: true }]}
      open="all"
      value={{ details: value }}
      onChange={(next) => onChange(valuesOf(next.details))}
    />
  );
}

function RunDialog({ summary, onClose }: { summary: Summary; onClose: () => void }) {
  const { name } = summary.automation;
  const [, go] = useLocation();
  const trigger = useTrigger(summary.triggers);
  const [payload, setPayload] = useState<Values>({});
  // Sending again after a lost answer starts no second run.
  const [id, setId] = useState(newId);
  const run = useAction(
    async (email: FormDataEntryValue | null) => {
      const body = { id, payload, trigger: trigger.key, email: email || null };
      const [decision] = (await api.post("/automations/{name}/run", { path: { name }, body })).decisions;
      if (decision?.run_id) return go(`/runs/${decision.run_id}`);
      setId(newId());
      const { outcome = "ineligible", detail } = decision ?? {};
      throw new Error(`No run was started: ${NOT_STARTED[outcome] ?? detail?.reason ?? words(outcome).toLowerCase()}.`);
    },
    { quiet: true },
  );
  return (
    <FormDialog
      title={`Run ${name} now`}
      submit="Run now"
      action={run}
      onClose={onClose}
      onSubmit={(form) => run.mutate(form.get("email"))}
    >
      <Notice tone="warn">This is a real run. Its messages are sent, and its charges are made.</Notice>
      {trigger.field}
      {!trigger.config.schedule && (
        <>
          <Field label="Contact’s email" hint="Leave it empty if the run is not about a contact.">
            <input name="email" type="email" />
          </Field>
          {trigger.event ? (
            <FieldsForm key={trigger.key} fields={trigger.event.fields} value={payload} onChange={setPayload} />
          ) : (
            <FreeDetails value={payload} onChange={setPayload} />
          )}
        </>
      )}
    </FormDialog>
  );
}

// `randomUUID` is missing on a page that is served over plain HTTP.
export const newId = () => `by-hand-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
