import { Check, Undo2 } from "lucide-react";
import { Diagram, type Marks } from "../diagram/Diagram";
import type { Document } from "../document";
import { ChangeList, changeMarks } from "../pages/automations/Changes";
import { Button } from "../ui/Button";
import { Card } from "../ui/Page";
import type { Assistant, Proposal } from "./useAssistant";

const MOST_ABOVE = 6; // a longer list would push the diagram out of sight

interface Props {
  assistant: Assistant;
  draft: Document;
  proposal: Proposal;
}

/** The assistant's change on the diagram. The draft is drawn beside it when it has steps that would go. */
export default function Review({ assistant, draft, proposal: { document, changes } }: Props) {
  const marks = changeMarks(changes);
  const removes = changes.some(({ kind, field }) => kind === "removed" && !field);
  const isLong = changes.length > MOST_ABOVE;
  const list = <ChangeList changes={changes} />;
  const choices = !assistant.isWorking && (
    <>
      <Button icon={Undo2} onClick={assistant.undo}>
        Undo it
      </Button>
      <Button kind="primary" icon={Check} onClick={assistant.keep}>
        Keep it
      </Button>
    </>
  );
  return (
    <section className="stack" aria-label="The assistant’s change">
      <Card title="The assistant’s change" actions={choices}>
        {isLong ? <p className="quiet">{changes.length} changes, listed below the diagram.</p> : list}
      </Card>
      <div className="assistant-sides">
        {removes && <Side title="Before" document={draft} marks={marks} />}
        <Side title={removes ? "After" : undefined} document={document} marks={marks} />
      </div>
      {isLong && <Card title="Each change">{list}</Card>}
    </section>
  );
}

function Side({ title, document, marks }: { title?: string; document: Document; marks: Marks }) {
  return (
    <div className="stack">
      {title && <h3>{title}</h3>}
      <Diagram document={document} marks={marks} />
    </div>
  );
}
