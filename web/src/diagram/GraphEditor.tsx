import { Route, Trash2 } from "lucide-react";
import { type ComponentType, useLayoutEffect, useRef, useState } from "react";
import {
  allSteps,
  bodiesOf,
  type Document,
  findStep,
  isContainer,
  locate,
  Refused,
  removeStep,
  type Step,
  stepTitle,
} from "../document";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { toast } from "../ui/Toasts";
import { Canvas, type DiagramProps } from "./Canvas";
import type { Editing } from "./nodes";
import { type ConditionFormProps, PathsDialog } from "./PathsDialog";
import { addOnWay, leadWay } from "./wayEdits";

interface Props extends Omit<DiagramProps, "onSelect"> {
  ConditionForm: ComponentType<ConditionFormProps>;
  onChange: (document: Document) => void;
  /** With null once the selected step is deleted. */
  onSelect: (key: string | null) => void;
  /** Asks the host to let the user pick a step, and to call `insert` with it. */
  onAdd: (insert: (step: Step) => void) => void;
}

export function GraphEditor({ onChange, onAdd, ConditionForm, ...shown }: Props) {
  const { document, selected, onSelect } = shown;
  const [dialog, open] = useState<{ kind: "paths" | "delete"; key: string }>();
  const frame = useRef<HTMLDivElement>(null);
  // The host calls `insert` later, perhaps after other changes.
  const latest = useRef({ document, onChange, onSelect });
  useLayoutEffect(() => {
    latest.current = { document, onChange, onSelect };
  });

  const add = (way: Parameters<typeof addOnWay>[1]) =>
    onAdd((step) => {
      const { changed, key } = addOnWay(latest.current.document, way, step);
      latest.current.onChange(changed);
      latest.current.onSelect(key);
    });
  const remove = (key: string) => {
    const steps = allSteps(document);
    const before = steps[steps.findIndex((step) => step.key === key) - 1];
    open(undefined);
    onChange(removeStep(document, key));
    onSelect(null);
    const card = `${before ? `[data-step="${CSS.escape(before.key)}"]` : ".diagram"} button`;
    requestAnimationFrame(() => frame.current?.querySelector<HTMLElement>(card)?.focus());
  };
  const editing: Editing = {
    add,
    addBranch: (step) =>
      add({ place: { list: { owner: step.key, name: "branches", branch: bodiesOf(step).length }, index: 0 } }),
    editPaths: (key) => open({ kind: "paths", key }),
    remove: (key) => (countInside(findStep(document, key)) ? open({ kind: "delete", key }) : remove(key)),
    lead: (way, to) => {
      try {
        const changed = leadWay(document, way, to);
        if (changed !== document) onChange(changed);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        toast(error.message, "bad");
      }
    },
  };

  const found = selected ? locate(document, selected) : undefined;
  const subject = dialog && findStep(document, dialog.key);
  const inside = countInside(subject);
  const tools = found ? (
    <>
      {found.step.type !== "stop" && !found.parents.some(isContainer) && (
        <Button icon={Route} onClick={() => editing.editPaths(found.step.key)}>
          Paths
        </Button>
      )}
      <Button icon={Trash2} onClick={() => editing.remove(found.step.key)}>
        Delete step
      </Button>
    </>
  ) : null;
  return (
    <div ref={frame} className="graph-editor">
      <Canvas {...shown} editing={editing} tools={tools} />
      {subject && dialog.kind === "paths" && (
        <PathsDialog
          ConditionForm={ConditionForm}
          document={document}
          step={subject}
          onChange={onChange}
          onClose={() => open(undefined)}
        />
      )}
      {subject && dialog.kind === "delete" && (
        <FormDialog
          title={`Delete “${stepTitle(subject)}”?`}
          submit="Delete"
          danger
          action={{ isPending: false, error: null }}
          onSubmit={() => remove(subject.key)}
          onClose={() => open(undefined)}
        >
          <p>{inside === 1 ? "The step in it is" : `The ${inside} steps in it are`} deleted too.</p>
        </FormDialog>
      )}
    </div>
  );
}

const countInside = (step?: Step) => (step ? allSteps({ steps: [step] }).length - 1 : 0);
