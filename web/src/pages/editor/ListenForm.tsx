import type { Config } from "../../document";
import { Suggesting } from "../../forms/ValueInput";
import { changed } from "../../forms/values";
import { Field } from "../../ui/Field";
import { words } from "../../ui/values";
import { Condition } from "./Condition";
import { useEditing } from "./editing";
import { Offers } from "./Offers";
import { PayloadField } from "./PayloadField";

interface Props {
  /** The wait. An entry of `exit_on` has none. */
  step?: string;
  value: Config;
  onChange: (value: Config) => void;
}

/** Which events a wait or an entry of `exit_on` counts. */
export function ListenForm({ step, value, onChange }: Props) {
  const { events } = useEditing().catalog;
  const event = events.find((each) => each.name === value.event_name);
  const set = (changes: Config) => onChange(changed(value, changes));
  return (
    <Offers step={step} event={event?.name ?? "unknown"}>
      <Field label="Event" hint={event?.description.replaceAll("`", "") ?? "Pick one, or type a name of your own."}>
        <Suggesting
          label="Event"
          refer="never"
          suggestions={events.map(({ name }) => [name, words(name)])}
          value={value.event_name}
          onChange={(event_name) => set({ event_name })}
        />
      </Field>
      <PayloadField
        label="With the same"
        hint="It counts only if this equals the trigger's."
        none="Customer"
        names={event?.fields.map((field) => field.name) ?? []}
        value={value.match}
        onChange={(match) => set({ match })}
      />
      <Condition label="Only if" value={value.condition} onChange={(condition) => set({ condition })} />
    </Offers>
  );
}
