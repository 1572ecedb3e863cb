import { createContext, use } from "react";
import type { Catalog } from "../../api/catalog";
import type { Marks } from "../../diagram/marks";
import type { Document, Step } from "../../document";
import type { Problem } from "./problems";

export type StepKinds = "steps" | "actions" | "triggers";

/** What every part of the editor works with. */
export interface Editing {
  catalog: Catalog;
  document: Document;
  change: (document: Document) => void;
  problems: Problem[];
  marks: Marks;
  selected: string | null;
  select: (key: string | null) => void;
  /** Lets the user pick a type of step, and gives `insert` a new step of it. */
  pick: (insert: (step: Step) => void, among?: StepKinds) => void;
}

export const EditingContext = createContext<Editing | null>(null);
export const useEditing = () => use(EditingContext) as Editing;
