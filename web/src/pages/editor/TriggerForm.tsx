import { useState } from "react";
import { stepKind } from "../../api/catalog";
import { type Config, configOf, type Step, updateStep } from "../../document";
import { FieldsForm } from "../../forms/FieldsForm";
import { Prose } from "../../forms/Prose";
import { TextInput } from "../../forms/TextInput";
import { changed, valuesOf } from "../../forms/values";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { ConfigCondition } from "./Condition";
import { useEditing } from "./editing";
import { useOffers } from "./Offers";
import { PayloadField } from "./PayloadField";
import { Schedule } from "./Schedule";

export function TriggerForm({ step, onChange }: { step: Step; onChange: (config: Config) => void }) {
  const { catalog, document, change, pick } = useEditing();
  const [resets, setResets] = useState(0);
  const [isNaming, setNaming] = useState(false);
  const offers = useOffers()?.filter((offer) => offer.origin === "trigger");
  const config = configOf(step);
  const event = catalog.events.find((each) => each.name === config.event_name);
  const kind = catalog.triggers.find((each) => config[each.name] != null);
  const offsets = stepKind(catalog, "trigger")?.fields.filter((field) => field.name === event?.offset) ?? [];
  const set = (changes: Config) => onChange(changed(config, changes));

  // One trigger's settings mean nothing to another, so none are kept.
  function replace(picked: Step) {
    change(updateStep(document, step.key, { ...step, config: picked.config }));
    setResets(resets + 1);
    setNaming(false);
  }

  return (
    <>
      <div className="row spread about">
        <p className="quiet">
          <Prose text={(event ?? kind)?.description ?? ""} />
        </p>
        <Button onClick={() => pick(replace, "triggers")}>Change trigger</Button>
      </div>
      <div className="stack" key={resets}>
        {config.schedule != null ? (
          <Schedule config={config} onChange={onChange} />
        ) : kind ? (
          <FieldsForm
            fields={kind.fields}
            value={valuesOf(config[kind.name])}
            onChange={(settings) => set({ [kind.name]: settings })}
          />
        ) : (
          (!event || isNaming) && (
            <Field label="Event name" hint="As your system sends it, such as order.shipped.">
              <TextInput
                label="Event name"
                refer="never"
                value={config.event_name}
                onFocus={() => setNaming(true)}
                onChange={(event_name) => set({ event_name })}
              />
            </Field>
          )
        )}
        <FieldsForm fields={offsets} open="all" value={config} onChange={onChange} />
        <ConfigCondition label="Only if" value={config} onChange={onChange} />
        <PayloadField
          label="Only once per"
          hint="Each value starts one run, ever."
          none="No limit"
          names={[...(offers ?? []).map((offer) => offer.name), "contact.id", "email"]}
          value={config.once_per}
          onChange={(once_per) => set({ once_per })}
        />
      </div>
    </>
  );
}
