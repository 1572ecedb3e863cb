import { Plus, X } from "lucide-react";
import { useState } from "react";
import type { Config } from "../../document";
import { TextInput } from "../../forms/TextInput";
import { changed, isScalar } from "../../forms/values";
import { parseYaml, toYaml } from "../../forms/yaml";
import { Button } from "../../ui/Button";
import { useOffers } from "./Offers";
import { isGroup, newRule, Rules } from "./Rules";

interface Props<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

/** Rules where it is made of rules. Anything else stays as written: rules ignore case, so it would mean something else. */
export function Condition({ label, value, onChange }: Props<unknown>) {
  const offers = useOffers();
  const [writing, setWriting] = useState<"expression" | "yaml" | null>(null);
  const written = writing ?? (value == null || isGroup(value) ? null : isScalar(value) ? "expression" : "yaml");
  const asYaml = written === "yaml" || !isScalar(value);

  function clear() {
    setWriting(null);
    onChange(undefined);
  }

  return (
    <fieldset className="part">
      <legend>{label}</legend>
      {written ? (
        <div className="expression">
          <TextInput
            label="Expression"
            lines
            className="mono"
            placeholder={'Such as amount > 100 && currency == "USD"'}
            refer="bare"
            {...(asYaml && { show: toYaml, read: parseYaml })}
            value={value}
            onChange={(next) => {
              setWriting(written);
              onChange(next);
            }}
          />
          <Button kind="ghost" icon={X} aria-label="Remove the expression" onClick={clear} />
        </div>
      ) : isGroup(value) ? (
        <Rules value={value} onChange={onChange} />
      ) : (
        <div className="row">
          <Button
            icon={Plus}
            disabled={!offers}
            onClick={() => onChange({ match: "all", rules: [newRule(offers?.[0])] })}
          >
            Add a rule
          </Button>
          <Button kind="ghost" onClick={() => setWriting("expression")}>
            Write an expression
          </Button>
        </div>
      )}
    </fieldset>
  );
}

/** For a config that holds either `condition`, or `match` and `rules`. */
export function ConfigCondition({ label, value: config, onChange }: Props<Config>) {
  const value = config.rules == null ? config.condition : changed({}, { match: config.match, rules: config.rules });
  function write(next: unknown) {
    const spread: Config = isGroup(next) && config.condition == null ? next : { condition: next };
    onChange(changed(config, { condition: undefined, match: undefined, rules: undefined, ...spread }));
  }
  return <Condition label={label} value={value} onChange={write} />;
}
