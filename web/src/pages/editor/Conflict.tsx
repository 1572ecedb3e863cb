import { toJson } from "../../api/json";
import { allSteps, type Document, type Step, stepTitle } from "../../document";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Time } from "../../ui/values";
import type { Stored } from "./stored";

function changesBetween(before: Document, after: Document): string[] {
  const byKey = (document: Document) => new Map(allSteps(document).map((step) => [step.key, step]));
  const [old, now] = [byKey(before), byKey(after)];
  const own = (step?: Step) => toJson([step?.type, step?.config, step?.description, step?.on_error]);
  const rest = (document: Document) => toJson({ ...document, steps: null });
  const kept = (steps: typeof old) => toJson([...steps.keys()].filter((key) => old.has(key) && now.has(key)));
  return [
    ...[...now.values()]
      .filter((step) => own(step) !== own(old.get(step.key)))
      .map((step) => `${old.has(step.key) ? "Changed" : "Added"}: ${stepTitle(step)}`),
    ...[...old.values()].filter((step) => !now.has(step.key)).map((step) => `Removed: ${stepTitle(step)}`),
    ...(kept(old) === kept(now) ? [] : ["Changed the order of steps"]),
    ...(rest(before) === rest(after) ? [] : ["Changed the settings or the paths"]),
  ];
}

interface Props {
  base: Document;
  theirs: Stored;
  onTakeTheirs: () => void;
  onKeepMine: () => void;
  onClose: () => void;
}

export function Conflict({ base, theirs, onTakeTheirs, onKeepMine, onClose }: Props) {
  return (
    <Dialog title="Someone else saved this automation" onClose={onClose}>
      <div className="stack">
        <p>
          Version {theirs.latest} was saved on <Time at={theirs.savedAt} />, while you were editing. Yours is not saved
          yet.
        </p>
        <ul className="their-changes" aria-label="Their changes">
          {changesBetween(base, theirs.document).map((change, index) => (
            <li key={index}>{change}</li>
          ))}
        </ul>
        <p className="quiet">
          If you load theirs, Undo brings yours back. If you save yours, it will not have these changes, and theirs
          stays among the versions.
        </p>
        <footer className="row end">
          <Button onClick={onKeepMine}>Save mine instead</Button>
          <Button kind="primary" onClick={onTakeTheirs}>
            Load theirs
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}
