import type { ConditionFormProps } from "../../diagram/PathsDialog";
import { isObject } from "../../document";
import { Condition } from "./Condition";
import { Offers } from "./Offers";

/** The condition on a connection. It may read the step that it leaves too, though that is not offered. */
export function PathCondition({ from, value, onChange }: ConditionFormProps) {
  return (
    <Offers step={from}>
      <Condition
        label="Take this path if"
        value={value.rules ? value : value.condition}
        onChange={(next) => onChange(isObject(next) && next.rules ? next : { condition: next })}
      />
    </Offers>
  );
}
