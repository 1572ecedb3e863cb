import { allSteps, type Document, stepTitle } from "../document";
import type { Marks } from "./marks";

export type { Mark, Marks } from "./marks";

export interface DiagramProps {
  document: Document;
  selected?: string | null;
  onSelect?: (key: string) => void;
  marks?: Marks;
}

export function Diagram({ document, onSelect, marks }: DiagramProps) {
  return (
    <div className="stack">
      {allSteps(document).map((step) => (
        <button type="button" className="button" key={step.key} onClick={() => onSelect?.(step.key)}>
          {stepTitle(step)} {marks?.[step.key]?.label}
        </button>
      ))}
    </div>
  );
}
