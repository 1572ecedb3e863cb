import { useId, useState } from "react";
import { useCatalog } from "../../api/catalog";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { parseJson } from "../../api/json";
import { FieldsForm } from "../../forms/FieldsForm";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";

function readData(json: string) {
  try {
    return parseJson(json.trim() || "{}");
  } catch (error) {
    throw new Error(`The data is not valid JSON: ${(error as Error).message}`);
  }
}

export function SendEvent({ names, onClose }: { names: string[]; onClose: () => void }) {
  const list = useId();
  // Sending again after a lost answer is then the same event.
  const [id] = useState(() => `web_${crypto.getRandomValues(new BigUint64Array(2)).join("")}`);
  const [name, setName] = useState("");
  const [values, setValues] = useState<Record<string, Record<string, unknown>>>({});
  const known = useCatalog().data?.events.find((event) => event.name === name.trim());
  const given = (known && Object.hasOwn(values, known.name) && values[known.name]) || {};
  const send = useAction(
    async (form: FormData) => {
      const customer = String(form.get("customer")).trim();
      const subject = customer && { [customer.includes("@") ? "email" : "phone"]: customer };
      const payload = known ? given : readData(String(form.get("data")));
      return api.post("/events", { body: { id, name: name.trim(), payload, ...subject } });
    },
    { quiet: true, after: onClose, done: ({ duplicate }) => (duplicate ? "It had been sent already." : "Event sent.") },
  );
  return (
    <FormDialog title="Send an event" submit="Send" action={send} onSubmit={send.mutate} onClose={onClose}>
      <p className="quiet">Automations that are on act on it for real.</p>
      <Field label="Event name" hint={known?.description ?? "Choose a known event, or type your own."}>
        <input required list={list} value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
      <datalist id={list}>
        {names.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      <Field label="Customer's email or phone" hint="Optional. An unknown one creates the contact.">
        <input name="customer" />
      </Field>
      {known ? (
        <FieldsForm
          key={known.name}
          fields={known.fields}
          open="all"
          value={given}
          onChange={(next) => setValues({ ...values, [known.name]: next })}
        />
      ) : (
        <Field label="Data" hint="Optional, as JSON.">
          <textarea name="data" className="json" spellCheck={false} placeholder='{"plan": "free"}' />
        </Field>
      )}
    </FormDialog>
  );
}
