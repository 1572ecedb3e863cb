import { useState } from "react";
import { toJson } from "../api/json";

/**
 * What is typed stays as typed ("1." on the way to "1.5") for as long as the value is the one that it gave.
 * `read` throws for what gives no value yet.
 */
export function useTyping<Typed, Value>(
  value: Value,
  show: (value: Value) => Typed,
  read: (typed: Typed) => Value,
  onChange: (value: Value) => void,
) {
  const [last, setLast] = useState<{ typed: Typed; gave: string; error?: string }>();
  const current = last?.gave === toJson(value) ? last : undefined;
  function type(typed: Typed) {
    try {
      const next = read(typed);
      setLast({ typed, gave: toJson(next) });
      onChange(next);
    } catch (error) {
      setLast({ typed, gave: toJson(value), error: (error as Error).message });
    }
  }
  return [current ? current.typed : show(value), type, current?.error] as const;
}
