import { stepKind } from "../../api/catalog";
import { CONDITION_FIELDS, type Config, configOf, isTrigger, type Step } from "../../document";
import { FieldsForm } from "../../forms/FieldsForm";
import { Prose } from "../../forms/Prose";
import { changed } from "../../forms/values";
import { Condition, ConfigCondition } from "./Condition";
import { EmailPreview } from "./EmailPreview";
import { useEditing } from "./editing";
import { ListenForm } from "./ListenForm";
import { TriggerForm } from "./TriggerForm";

// Settings that have a builder of their own, or are shown as a step.
const BUILT: Record<string, string[]> = {
  condition: CONDITION_FIELDS,
  wait_for_event: ["event_name", "match", "condition"],
  do_until: ["until", "source"],
};
// Optional settings that most people want.
const USUAL: Record<string, string[]> = {
  send_email: ["from", "subject", "body"],
  send_webhook: ["body"],
  http_request: ["method"],
  do_until: ["interval", "max_iterations"],
  split: ["weights", "goal"],
  set_variable: ["value", "operation"],
  call: ["inputs"],
  stop: ["reason"],
  contact_update: ["tags", "properties"],
};

interface Props {
  step: Step;
  errors: Record<string, string | undefined>;
  onChange: (config: Config) => void;
}

/** The settings of one type of step. */
export function StepForm({ step, errors, onChange }: Props) {
  const kind = stepKind(useEditing().catalog, step.type);
  const config = configOf(step);
  if (isTrigger(step)) return <TriggerForm step={step} onChange={onChange} />;
  if (!kind) return <p className="quiet">This type of step is not known. It can be corrected in the YAML view.</p>;

  const built = step.type === "delay" && config.unit == null ? ["unit"] : (BUILT[step.type] ?? []);
  const hasOtherBody = step.type === "send_email" && ["html", "text", "template_id"].some((name) => name in config);
  const usual = USUAL[step.type] ?? kind.one_of.flatMap((group) => group.slice(0, 1));
  return (
    <>
      <p className="quiet">
        <Prose text={kind.description} />
      </p>
      {step.type === "condition" && <ConfigCondition label="Yes if" value={config} onChange={onChange} />}
      {step.type === "wait_for_event" && <ListenForm step={step.key} value={config} onChange={onChange} />}
      {step.type === "do_until" && (
        <Condition label="Until" value={config.until} onChange={(until) => onChange(changed(config, { until }))} />
      )}
      <FieldsForm
        fields={kind.fields.filter((field) => !built.includes(field.name))}
        open={[...usual.filter((name) => name !== "body" || !hasOtherBody), ...(kind.arms.length ? ["timeout"] : [])]}
        value={config}
        errors={errors}
        onChange={onChange}
      />
      {step.type === "send_email" && <EmailPreview step={step.key} />}
    </>
  );
}
