import type { Document, Step } from "../document";
import { Diagram, type DiagramProps } from "./Diagram";

interface Props extends Omit<DiagramProps, "onSelect"> {
  onChange: (document: Document) => void;
  /** With null once the selected step is deleted. */
  onSelect: (key: string | null) => void;
  /** Asks the host to let the user pick a step, and to call `insert` with it. */
  onAdd: (insert: (step: Step) => void) => void;
}

export function GraphEditor(props: Props) {
  return <Diagram {...props} />;
}
