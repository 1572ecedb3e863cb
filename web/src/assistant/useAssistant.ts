import { useEffect, useRef, useState } from "react";
import type { Schemas } from "../api/client";
import type { Document } from "../document";
import { updates } from "./stream";

const REMEMBERED = 40;

export interface Entry {
  /** A note says what the person did with a change. */
  kind: "user" | "assistant" | "doing" | "note";
  text: string;
}

export interface Proposal {
  document: Document;
  changes: Schemas["Change"][];
}

/** A conversation about a draft. The assistant's change is held apart, and reaches the draft only when it is kept. */
export function useAssistant(draft: Document, change: (document: Document) => void, startsOpen: boolean) {
  const [isOpen, setOpen] = useState(startsOpen);
  const [entries, setEntries] = useState<Entry[]>([]);
  const [proposal, setProposal] = useState<Proposal>();
  const [isWorking, setWorking] = useState(false);
  const [failure, setFailure] = useState<{ reason: string; request: string }>();
  const turn = useRef<AbortController>(null);
  useEffect(() => () => turn.current?.abort(), []);

  const add = (kind: Entry["kind"], text: string) =>
    setEntries((old) => {
      const last = old.at(-1);
      const goesOn = kind === "assistant" && last?.kind === kind;
      return goesOn ? [...old.slice(0, -1), { kind, text: last.text + text }] : [...old, { kind, text }];
    });

  async function ask(request: string, isRetry = false) {
    setOpen(true);
    if (turn.current) return;
    turn.current = new AbortController();
    const { signal } = turn.current;
    const said = entries.filter(({ kind }) => kind !== "doing").slice(-REMEMBERED);
    const history = said.map(({ kind, text }) => ({ role: kind === "assistant" ? kind : "user", text }));
    const body = { request, history, document: proposal?.document ?? draft, compare_with: draft };
    if (!isRetry) add("user", request);
    setFailure(undefined);
    setWorking(true);
    try {
      for await (const { type, text, document, changes } of updates(body, signal)) {
        if (type !== "draft") add(type === "text" ? "assistant" : "doing", text ?? "");
        else setProposal(changes?.length ? { document: document as object as Document, changes } : undefined);
      }
    } catch (error) {
      if (signal.aborted) add("note", "Stopped.");
      else setFailure({ reason: (error as Error).message, request });
    } finally {
      turn.current = null;
      setWorking(false);
    }
  }

  function settle(isKept: boolean) {
    if (isKept && proposal) change(proposal.document);
    setProposal(undefined);
    setFailure(undefined);
    add("note", isKept ? "Kept the change." : "Undid the change.");
  }

  return {
    isOpen,
    setOpen,
    entries,
    proposal,
    isWorking,
    failure: failure?.reason,
    ask,
    retry: () => failure && ask(failure.request, true),
    stop: () => turn.current?.abort(),
    keep: () => settle(true),
    undo: () => settle(false),
  };
}

export type Assistant = ReturnType<typeof useAssistant>;
