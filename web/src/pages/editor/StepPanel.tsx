import { Trash2, X } from "lucide-react";
import { useState } from "react";
import {
  type Config,
  isObject,
  isTrigger,
  keyProblem,
  removeStep,
  renameStep,
  type Step,
  stepTitle,
  updateStep,
} from "../../document";
import { changed } from "../../forms/values";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Notice } from "../../ui/Page";
import { useEditing } from "./editing";
import { Offers } from "./Offers";
import { byField, inWords } from "./problems";
import { StepForm } from "./StepForm";

const ON_ERROR = {
  stop: "Stop the run as failed",
  continue: "Carry on",
  continue_non_critical: "Carry on only if a service refused it",
  call: "Run another automation",
};

export function StepPanel({ step }: { step: Step }) {
  const { document, change, problems, select } = useEditing();
  const own = problems.filter((problem) => problem.step === step.key);
  const set = (changes: Config) => change(updateStep(document, step.key, changed(step, changes)));
  const onError = isObject(step.on_error) ? "call" : (step.on_error ?? "stop");

  function remove() {
    change(removeStep(document, step.key));
    select(null);
  }

  return (
    <>
      <header className="row spread about">
        <h2>{stepTitle(step)}</h2>
        <Button kind="ghost" icon={Trash2} aria-label="Remove this step" onClick={remove} />
        <Button kind="ghost" icon={X} aria-label="Close the settings" onClick={() => select(null)} />
      </header>
      <Offers step={step.key}>
        <StepForm step={step} errors={byField(own)} onChange={(config) => set({ config })} />
      </Offers>
      <details className="more-settings">
        <summary>{isTrigger(step) ? "Name and note" : "Name, note and failures"}</summary>
        <div className="stack">
          <StepName step={step} />
          <Field label="Note">
            <input
              value={step.description ?? ""}
              onChange={(event) => set({ description: event.target.value || undefined })}
            />
          </Field>
          {!isTrigger(step) && (
            <Field label="If it fails">
              <select
                value={onError}
                onChange={({ target: { value } }) => set({ on_error: value === "call" ? { call: "" } : value })}
              >
                {Object.entries(ON_ERROR).map(([value, label]) => (
                  <option key={value} value={value}>
                    {label}
                  </option>
                ))}
              </select>
            </Field>
          )}
          {isObject(step.on_error) && (
            <Field label="Automation that handles the failure">
              <input value={step.on_error.call} onChange={(event) => set({ on_error: { call: event.target.value } })} />
            </Field>
          )}
        </div>
      </details>
      {own.length > 0 && <Notice tone="warn">{own.map((problem) => inWords(problem.message)).join("\n")}</Notice>}
    </>
  );
}

function StepName({ step }: { step: Step }) {
  const { document, change, select } = useEditing();
  const [key, setKey] = useState(step.key);
  const problem = keyProblem(document, step.key, key);

  function rename() {
    if (problem || key === step.key) return;
    change(renameStep(document, step.key, key));
    select(key);
  }

  return (
    <Field label="Step name" hint="Later steps refer to it by this name, and follow if it changes." error={problem}>
      <input
        value={key}
        onChange={(event) => setKey(event.target.value)}
        onBlur={rename}
        onKeyDown={(event) => event.key === "Enter" && rename()}
      />
    </Field>
  );
}
