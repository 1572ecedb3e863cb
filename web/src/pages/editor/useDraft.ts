import { useMemo, useRef, useState } from "react";
import { toJson } from "../../api/json";
import type { Document } from "../../document";
import type { Stored } from "./stored";

const UNDO_STEPS = 200;
const PAUSE_MS = 1000;

/** The one document behind every view. Anything may give it a new one through `change`, and that can be undone. */
export function useDraft(opened: Stored) {
  const [stored, setStored] = useState(opened);
  const [{ versions, at }, setHistory] = useState({ versions: [opened.document], at: 0 });
  const typing = useRef<{ field: Element | null; time: number }>(null);
  const document = versions[at] as Document;

  /** A burst of typing in one field is one step to undo. */
  function change(next: Document) {
    const [field, time, last] = [window.document.activeElement, performance.now(), typing.current];
    const isTyping = !!field?.matches("textarea, input:not([type=checkbox])");
    const goesOn = isTyping && last?.field === field && time - last.time < PAUSE_MS;
    typing.current = { field, time };
    setHistory((old) => {
      if (toJson(next) === toJson(old.versions[old.at])) return old;
      const kept = old.versions.slice(0, goesOn && old.at > 0 ? old.at : old.at + 1).slice(-UNDO_STEPS);
      return { versions: [...kept, next], at: kept.length };
    });
  }

  function travel(by: number) {
    typing.current = null;
    setHistory((old) => (old.versions[old.at + by] ? { ...old, at: old.at + by } : old));
  }

  return {
    document,
    change,
    undo: () => travel(-1),
    redo: () => travel(1),
    canUndo: at > 0,
    canRedo: at < versions.length - 1,
    stored,
    setStored,
    isChanged: useMemo(() => toJson(document) !== toJson(stored.document), [document, stored]),
  };
}

export type Draft = ReturnType<typeof useDraft>;
