import { Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { FieldsForm } from "../../forms/FieldsForm";
import type { Values } from "../../forms/values";
import { useCan } from "../../shell/me";
import { typedIn } from "../../ui/Ask";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Input } from "../../ui/inputs";
import { words } from "../../ui/values";
import type { Kind } from "./kinds";
import { addressOf, changes, nameOf, refuseTaken, textOf } from "./stored";

const USUAL = [
  ...["name", "title", "number", "email", "billing_email", "phone", "first_name", "last_name", "status"],
  ...["total", "currency", "dueDate", "contractEndDate", "scheduledAt", "rating", "text"],
];

interface Props {
  kind: Kind;
  /** Left out, a new one is typed in. */
  record?: Values;
}

export function EditRecord({ kind, record }: Props) {
  const [isOpen, setOpen] = useState(false);
  if (!useCan("edit_records")) return null;
  const label = record ? "Edit" : `Add ${words(kind.name).toLowerCase()}`;
  return (
    <>
      <Button kind={record ? "plain" : "primary"} icon={record ? Pencil : Plus} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && (
        <Form {...{ kind, record }} title={record ? `Edit ${nameOf(record)}` : label} onClose={() => setOpen(false)} />
      )}
    </>
  );
}

function Form({ kind, record, title, onClose }: Props & { title: string; onClose: () => void }) {
  const [, go] = useLocation();
  const [was] = useState<Values>(() =>
    Object.fromEntries(kind.fields.flatMap(({ name }) => (record?.[name] == null ? [] : [[name, record[name]]]))),
  );
  const [value, setValue] = useState(was);
  // Made once, so that trying again after a lost answer cannot make a second record.
  const [freshId] = useState(() => `${kind.name}_${crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36)}`);
  const isContact = kind.name === "contact";

  async function store(typedId: string | null) {
    const body = changes(was, value);
    const taken = isContact ? textOf(value.email ?? value.phone) : typedId;
    if (!record && taken) await refuseTaken(kind.name, taken);
    if (isContact) return api.post("/contacts", { body: { ...body, id: record?.id } });
    const record_id = textOf(record?.id ?? typedId ?? freshId);
    return api.put("/records/{kind}/{record_id}", { path: { kind: kind.name, record_id }, body });
  }
  const save = useAction(store, {
    quiet: true,
    done: (saved) => (saved.stale ? "Not saved, since a newer update is stored." : "Saved."),
    after: (saved) => (record ? onClose() : go(addressOf(kind.name, saved.id))),
  });
  const fields = kind.fields.map((field) =>
    /(Date|At)$/.test(field.name) && !field.description ? { ...field, description: "Such as 2027-03-01." } : field,
  );
  return (
    <FormDialog
      title={title}
      submit="Save"
      action={save}
      onClose={onClose}
      onSubmit={(form) => save.mutate(typedIn(form)("id"))}
    >
      <FieldsForm fields={fields} value={value} onChange={setValue} open={USUAL} />
      {!record && !isContact && (
        <Input label="ID" name="id" hint="Its ID in your own system. Left blank, one is made." />
      )}
      <p className="quiet">Saving can start automations that are on.</p>
    </FormDialog>
  );
}
