import { useState } from "react";
import { useLocation } from "wouter";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { FieldsForm } from "../../forms/FieldsForm";
import type { Values } from "../../forms/values";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Notice } from "../../ui/Page";
import { words } from "../../ui/values";
import { FreeDetails, newId, useTrigger } from "./RunNow";
import type { Summary } from "./shared";

export function EnrolDialog({
  name,
  triggers,
  onClose,
}: { name: string; onClose: () => void } & Pick<Summary, "triggers">) {
  const [, go] = useLocation();
  const trigger = useTrigger(triggers);
  const [subject, setSubject] = useState("contact");
  const [payload, setPayload] = useState<Values>({});
  const [againId] = useState(newId);
  const record = trigger.event?.record;
  const enrol = useAction(
    async (form: FormData) => {
      const who = { [record ? "record" : subject]: String(form.get("who")).trim() };
      const body = { ...who, payload, trigger: trigger.key, id: form.has("again") ? againId : null };
      const enrolled = await api.post("/automations/{name}/enrol", { path: { name }, body });
      if (!enrolled.run_id) throw new Error("They were enrolled before, so no new run was started.");
      return enrolled;
    },
    {
      quiet: true,
      done: ({ is_new }) => (is_new ? "Enrolled." : "They were enrolled already. This is their run."),
      after: ({ run_id }) => go(`/runs/${run_id}`),
    },
  );
  const label = record ? `${words(record)} ID` : subject === "contact" ? "Email or phone" : "Account ID";
  return (
    <FormDialog title="Enrol a customer" submit="Enrol" action={enrol} onClose={onClose} onSubmit={enrol.mutate}>
      <Notice tone="warn">This starts a real run of {name}, unless they have one under way.</Notice>
      {trigger.field}
      {!record && (
        <Field label="Who">
          <select value={subject} onChange={(event) => setSubject(event.target.value)}>
            <option value="contact">A contact</option>
            <option value="account">An account</option>
          </select>
        </Field>
      )}
      <Field label={label}>
        <input name="who" required autoComplete="off" />
      </Field>
      {trigger.event ? (
        <FieldsForm
          // The server fills these from the record, and says which it still lacks.
          fields={trigger.event.fields.map((field) => ({ ...field, required: false }))}
          value={payload}
          onChange={setPayload}
        />
      ) : (
        <FreeDetails value={payload} onChange={setPayload} />
      )}
      <label className="row">
        <input type="checkbox" name="again" />
        Even if they were enrolled before
      </label>
    </FormDialog>
  );
}
