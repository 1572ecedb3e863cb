import { Pencil, Plus } from "lucide-react";
import { type ComponentType, useState } from "react";
import {
  type Config,
  DEFAULT_EXIT,
  type Document,
  hasCondition,
  isContainer,
  isTrigger,
  Refused,
  type Step,
  stepSummary,
  stepTitle,
  walk,
} from "../document";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Notice } from "../ui/Page";
import { wayLabel } from "./labels";
import { conditionOf, leadWay } from "./wayEdits";
import { type Way, waysOf } from "./ways";

export interface ConditionFormProps {
  from: string;
  /** `{condition}` or `{match, rules}`. */
  value: Config;
  onChange: (value: Config) => void;
}

interface Props {
  ConditionForm: ComponentType<ConditionFormProps>;
  document: Document;
  step: Step;
  onChange: (document: Document) => void;
  onClose: () => void;
}

/** Where each way out of a step leads. It does by keyboard what dragging does, and edits conditional paths. */
export function PathsDialog({ document, step, onChange, onClose, ConditionForm }: Props) {
  const [refusal, setRefusal] = useState("");
  const [draft, setDraft] = useState<{ way: Way; to: string; condition: Config }>();
  const ways = waysOf(document).out.get(step) ?? [];
  const lead = (way: Way, to: string, condition?: Config) => {
    try {
      const changed = leadWay(document, way, to || null, condition);
      if (changed !== document) onChange(changed);
      setRefusal("");
      setDraft(undefined);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      setRefusal(error.message);
    }
  };
  const targets = walk(document)
    .filter((found) => found.step !== step && !isTrigger(found.step) && !found.parents.some(isContainer))
    .map(({ step: target }) => (
      <option key={target.key} value={target.key}>
        {[stepTitle(target), stepSummary(target).slice(0, 50)].filter(Boolean).join(": ")} ({target.key})
      </option>
    ));
  // A condition step with no condition of its own chooses by those on its paths.
  const onlySplits = step.type === "condition" && !hasCondition(step.config ?? {});
  const exits: Way[] = onlySplits
    ? [{ from: step.key, exit: DEFAULT_EXIT, to: null }]
    : ways.filter((way) => !way.guard && way.note !== "never" && way.note !== "failure");

  return (
    <Dialog title={`Paths from “${stepTitle(step)}”`} onClose={onClose} wide={!!draft}>
      {draft ? (
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            event.stopPropagation();
            if (hasCondition(draft.condition)) lead(draft.way, draft.to, draft.condition);
            else setRefusal("Say when this path is taken.");
          }}
        >
          <ConditionForm
            from={step.key}
            value={draft.condition}
            onChange={(condition) => setDraft({ ...draft, condition })}
          />
          <Field label="Go to">
            <select required value={draft.to} onChange={(event) => setDraft({ ...draft, to: event.target.value })}>
              <option value="">Choose a step</option>
              {targets}
            </select>
          </Field>
          {refusal && <Notice tone="bad">{refusal}</Notice>}
          <footer className="row end">
            <Button onClick={() => setDraft(undefined)}>Back</Button>
            <Button type="submit" kind="primary">
              Save path
            </Button>
          </footer>
        </form>
      ) : (
        <div className="stack">
          {ways.some((way) => way.guard) && <p className="quiet">A run takes the first path whose condition holds.</p>}
          {ways.map((way, index) => (
            <div className="diagram-path" key={index}>
              <Field label={wayLabel(way, step) || "Next step"}>
                <select value={way.to ?? ""} onChange={(event) => lead(way, event.target.value)}>
                  <option value="">{way.guard ? "Remove this path" : "End the run"}</option>
                  {targets}
                </select>
              </Field>
              {way.guard && (
                <Button
                  icon={Pencil}
                  aria-label={`Edit the condition: ${wayLabel(way, step)}`}
                  onClick={() => setDraft({ way, to: way.to ?? "", condition: conditionOf(way) })}
                />
              )}
            </div>
          ))}
          {refusal && <Notice tone="bad">{refusal}</Notice>}
          <footer className="row spread">
            <span className="row">
              {exits.map((way) => (
                <Button key={way.exit} icon={Plus} onClick={() => setDraft({ way, to: "", condition: {} })}>
                  Conditional path{way.arm && ` after “${way.arm.label}”`}
                </Button>
              ))}
            </span>
            <Button kind="primary" onClick={onClose}>
              Done
            </Button>
          </footer>
        </div>
      )}
    </Dialog>
  );
}
