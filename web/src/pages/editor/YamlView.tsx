import { useEffect } from "react";
import { type Document, isObject } from "../../document";
import { useTyping } from "../../forms/useTyping";
import { parseYaml, toYaml } from "../../forms/yaml";
import { Field } from "../../ui/Field";
import { useEditing } from "./editing";

function read(text: string): Document {
  const value = parseYaml(text);
  if (!isObject(value) || !Array.isArray(value.steps))
    throw new Error("An automation needs a name and a list of steps.");
  return value as Document;
}

/** `onUnreadable` is told for as long as the text holds something that the document does not. */
export function YamlView({ onUnreadable }: { onUnreadable: (is: boolean) => void }) {
  const { document, change } = useEditing();
  const [text, type, error] = useTyping<string, Document>(document, toYaml, read, change);
  useEffect(() => {
    onUnreadable(!!error);
    return () => onUnreadable(false);
  }, [error, onUnreadable]);
  return (
    <Field
      label="The automation as YAML"
      hint="Comments are not kept; a step's note is."
      error={error?.split(":\n")[0]}
    >
      <textarea className="mono yaml" spellCheck={false} value={text} onChange={(event) => type(event.target.value)} />
    </Field>
  );
}
