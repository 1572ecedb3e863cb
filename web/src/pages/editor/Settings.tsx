import { Plus, Trash2 } from "lucide-react";
import type { Config, Document } from "../../document";
import { FieldsForm } from "../../forms/FieldsForm";
import { changed, valuesOf } from "../../forms/values";
import { Button } from "../../ui/Button";
import { Card } from "../../ui/Page";
import { useEditing } from "./editing";
import { ListenForm } from "./ListenForm";

const ELSEWHERE = ["name", "steps", "connections", "exit_on", "$schema"];

export function Settings() {
  const { catalog, document, change } = useEditing();
  const exits: Config[] = Array.isArray(document.exit_on) ? document.exit_on : [];
  const setExits = (next: Config[]) => change(changed(document, { exit_on: next.length ? next : undefined }));
  return (
    <div className="stack editor-settings">
      <Card
        title="End a run early"
        actions={
          <Button icon={Plus} onClick={() => setExits([...exits, {}])}>
            Add an event
          </Button>
        }
      >
        <p className="quiet">A run ends as soon as one of these happens, such as when its invoice is paid.</p>
        {exits.map((exit, index) => (
          <fieldset key={`${index} of ${exits.length}`} className="stack exit" aria-label={`Ending event ${index + 1}`}>
            <ListenForm value={valuesOf(exit)} onChange={(next) => setExits(exits.with(index, next))} />
            <Button className="add" icon={Trash2} onClick={() => setExits(exits.toSpliced(index, 1))}>
              Remove this event
            </Button>
          </fieldset>
        ))}
      </Card>
      <Card title="About this automation">
        <FieldsForm
          fields={catalog.document.filter((field) => !ELSEWHERE.includes(field.name))}
          open={["description", "max_concurrent_runs", "store_data"]}
          value={document}
          onChange={(next) => change(next as Document)}
        />
      </Card>
    </div>
  );
}
