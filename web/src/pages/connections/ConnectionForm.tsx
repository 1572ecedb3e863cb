import { useState } from "react";
import { api, type Schemas } from "../../api/client";
import { useAction } from "../../api/hooks";
import { FieldsForm } from "../../forms/FieldsForm";
import { Prose } from "../../forms/Prose";
import type { Values } from "../../forms/values";
import { typedIn } from "../../ui/Ask";
import { FormDialog } from "../../ui/Dialog";
import { Input } from "../../ui/inputs";
import { Notice } from "../../ui/Page";
import { type CatalogKind, kindName } from "./names";

const USUAL = ["from", "model", "token", "secret", "webhook_secret"];

interface Props {
  kind: CatalogKind;
  was?: Schemas["ConnectionView"];
  /** Names in use, which saving would replace. */
  taken?: string[];
  onClose: () => void;
}

export function ConnectionForm({ kind, was, taken = [], onClose }: Props) {
  const [settings, setSettings] = useState<Values>(() =>
    Object.fromEntries(Object.entries(was?.settings ?? {}).filter(([, value]) => value != null)),
  );
  const save = useAction(
    async (name: string) => {
      if (taken.includes(name)) throw new Error(`There is already a connection named “${name}”.`);
      return api.put("/connections/{name}", { path: { name }, body: { kind: kind.name, settings } });
    },
    { quiet: true, done: "Saved.", after: onClose },
  );
  return (
    <FormDialog
      title={was ? `Edit ${was.name}` : `Connect: ${kindName(kind.name)}`}
      submit="Save"
      action={save}
      onClose={onClose}
      onSubmit={(form) => save.mutate(was?.name ?? typedIn(form)("name") ?? kind.name)}
    >
      <p className="quiet">
        <Prose text={kind.description} />
      </p>
      {was && kind.fields.some((field) => field.secret) && (
        <Notice tone="warn">
          Secret settings are never shown. Enter them all again, since one left blank is removed.
        </Notice>
      )}
      {!was && <Input label="Name" name="name" was={kind.name} required hint="Steps choose the connection by it." />}
      <FieldsForm fields={kind.fields} value={settings} onChange={setSettings} open={USUAL} />
      {was?.broken && <p>Saving lets the runs that it holds go on.</p>}
      {!was && ["smtp", "twilio"].includes(kind.name) && (
        <Notice tone="warn">From now on, messages can go to real people.</Notice>
      )}
    </FormDialog>
  );
}
