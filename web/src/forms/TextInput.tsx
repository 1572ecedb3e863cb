import { Braces } from "lucide-react";
import { type ComponentProps, createContext, use, useRef, useState } from "react";
import { Button } from "../ui/Button";
import { type Choice, Picker } from "./Picker";
import { useTyping } from "./useTyping";

/** What may be referred to here, each with its path as the id. Outside the editor there is nothing. */
export const References = createContext<Choice[] | null>(null);

export interface TextProps extends Omit<ComponentProps<"input">, "value" | "onChange" | "ref"> {
  label: string;
  value: unknown;
  /** An empty field gives undefined. */
  onChange: (value: unknown) => void;
  show?: (value: unknown) => string;
  read?: (text: string) => unknown;
  lines?: boolean;
  /** A reference goes within the text in braces, within it bare, or in place of it. */
  refer?: "within" | "bare" | "whole" | "never";
}

const asText = (value: unknown) => String(value ?? "");

export function TextInput(props: TextProps) {
  const { label, value, onChange, show = asText, read = String, lines, refer = "within", ...rest } = props;
  const references = use(References);
  const [text, type, error] = useTyping(value, show, (typed) => (typed === "" ? undefined : read(typed)), onChange);
  const [isPicking, setPicking] = useState(false);
  const box = useRef<HTMLInputElement>(null);
  const Box = (lines ? "textarea" : "input") as "input";

  function insert(path: string) {
    const written = refer === "bare" ? path : `{{${path}}}`;
    const [start, end] = [box.current?.selectionStart ?? text.length, box.current?.selectionEnd ?? text.length];
    const before = refer === "whole" ? written : text.slice(0, start) + written;
    type(refer === "whole" ? written : before + text.slice(end));
    setPicking(false);
    requestAnimationFrame(() => {
      if (!document.activeElement?.closest(".text-input")?.contains(box.current)) return;
      box.current?.focus();
      box.current?.setSelectionRange(before.length, before.length);
    });
  }

  return (
    <div className="text-input">
      <Box
        ref={box}
        aria-label={rest.id ? undefined : label}
        autoComplete="off"
        {...rest}
        value={text}
        onChange={(event) => type(event.target.value)}
      />
      {references && refer !== "never" && (
        <Button kind="ghost" icon={Braces} aria-label={`Insert a value in ${label}`} onClick={() => setPicking(true)} />
      )}
      {error && (
        <small role="alert" className="error pre">
          Not applied yet: {error.split(":\n")[0]}
        </small>
      )}
      {isPicking && references && (
        <Picker title="Insert a value" choices={references} onPick={insert} onClose={() => setPicking(false)} />
      )}
    </div>
  );
}
