import { FlaskConical, Redo2, Undo2 } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useLocation } from "wouter";
import { ApiError, api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { Button } from "../../ui/Button";
import { toast } from "../../ui/Toasts";
import { pageOf } from "../automations/shared";
import { Conflict } from "./Conflict";
import { readStored, type Stored } from "./stored";
import { TestDialog } from "./TestDialog";
import type { Draft } from "./useDraft";

type Purpose = "save" | "test" | "activate";

interface Props {
  draft: Draft;
  /** Why nothing can be saved, if that is so. */
  obstacle?: string;
  /** The draft must stay as it is, since a change to it is under review. */
  isFrozen: boolean;
  onRefused: () => void;
}

/** Undo, and the three things that save the draft. */
export function Actions({ draft, obstacle, isFrozen, onRefused }: Props) {
  const { document, stored } = draft;
  const { name } = stored.document;
  const [, navigate] = useLocation();
  const [conflict, setConflict] = useState<{ theirs: Stored; purpose: Purpose }>();
  const [tested, setTested] = useState<number>();

  async function save(based_on: number, purpose: Purpose) {
    if (!draft.isChanged && stored.version && based_on === stored.latest) return stored.version;
    try {
      const { version } = await api.post("/automations", { query: { draft: true, based_on }, body: document });
      draft.setStored({ document, version, latest: version });
      return version;
    } catch (error) {
      const theirs = error instanceof ApiError && error.status === 409 ? await readStored(name) : undefined;
      if (!theirs || theirs.latest === based_on) throw error;
      setConflict({ theirs, purpose });
    }
  }

  const act = useAction(async ({ purpose, basedOn = stored.latest }: { purpose: Purpose; basedOn?: number }) => {
    if (obstacle) throw new Error(obstacle);
    const { problems, can_save } = await api.post("/drafts/check", { body: document });
    if (purpose === "save" ? !can_save : problems.length) {
      onRefused();
      throw new Error(document.steps.length ? `Fix the problems before you ${purpose} it.` : "Choose a trigger first.");
    }
    const version = await save(basedOn, purpose);
    if (!version) return;
    if (purpose === "save" || version !== stored.version) toast(`Saved as version ${version}.`);
    if (purpose === "test") setTested(version);
    if (purpose === "activate") navigate(pageOf(name, `?activate=${version}`));
  });
  const start = (purpose: Purpose) => () => act.isPending || act.mutate({ purpose });
  const undo = () => isFrozen || draft.undo();
  const redo = () => isFrozen || draft.redo();

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const [key, target] = [event.key.toLowerCase(), event.target as Element];
    if (!(event.ctrlKey || event.metaKey) || event.altKey || target.closest("dialog")) return;
    // These keep the browser's own undo, since they hold what the document does not.
    const isOwnText = target.matches(".yaml, .assistant textarea, .comments textarea");
    const travels = !isOwnText && { z: event.shiftKey ? redo : undo, y: redo }[key];
    const command = key === "s" ? start("save") : travels;
    if (!command) return;
    event.preventDefault();
    command();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);

  return (
    <>
      <Button kind="ghost" icon={Undo2} aria-label="Undo" aria-disabled={isFrozen || !draft.canUndo} onClick={undo} />
      <Button kind="ghost" icon={Redo2} aria-label="Redo" aria-disabled={isFrozen || !draft.canRedo} onClick={redo} />
      <Button onClick={start("save")}>Save draft</Button>
      <Button icon={FlaskConical} onClick={start("test")}>
        Test
      </Button>
      <Button kind="primary" onClick={start("activate")}>
        Activate
      </Button>
      {tested && <TestDialog version={tested} onClose={() => setTested(undefined)} />}
      {conflict && (
        <Conflict
          base={stored.document}
          theirs={conflict.theirs}
          onClose={() => setConflict(undefined)}
          onTakeTheirs={() => {
            draft.setStored(conflict.theirs);
            draft.change(conflict.theirs.document);
            setConflict(undefined);
          }}
          onKeepMine={() => {
            act.mutate({ purpose: conflict.purpose, basedOn: conflict.theirs.latest });
            setConflict(undefined);
          }}
        />
      )}
    </>
  );
}
