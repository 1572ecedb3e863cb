import type { LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "../api/hooks";
import { Button } from "./Button";
import { Dialog, FormDialog } from "./Dialog";

/** The trimmed text of one of the form's inputs, or null if it is blank. */
export type Typed = (name: string) => string | null;

export const typedIn =
  (form: FormData): Typed =>
  (name) =>
    String(form.get(name) ?? "").trim() || null;

interface Props<Result> {
  label: string;
  /** Of the dialog. Left out, the label. */
  title?: string;
  submit?: string;
  kind?: "primary" | "plain" | "ghost";
  icon?: LucideIcon;
  danger?: boolean;
  act: (typed: Typed, form: FormData) => Promise<Result>;
  done?: string | ((result: Result) => string);
  after?: (result: Result) => void;
  /** For a result that is shown only once, such as a key. */
  reveal?: (result: Result) => ReactNode;
  children: ReactNode;
}

/** A button that asks before it acts: for a confirmation, or for the inputs of a small form. */
export function Ask<Result>(props: Props<Result>) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button kind={props.kind} icon={props.icon} onClick={() => setOpen(true)}>
        {props.label}
      </Button>
      {isOpen && <Question {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Question<Result>(props: Props<Result> & { onClose: () => void }) {
  const { label, title = label, submit = label, danger, act, done, after, reveal, onClose, children } = props;
  const action = useAction((form: FormData) => act(typedIn(form), form), {
    quiet: true,
    done,
    after(result) {
      if (!reveal) onClose();
      after?.(result);
    },
  });
  if (reveal && action.isSuccess)
    return (
      <Dialog title={title} onClose={onClose}>
        <div className="stack">
          {reveal(action.data)}
          <footer className="row end">
            <Button onClick={onClose}>Done</Button>
          </footer>
        </div>
      </Dialog>
    );
  return (
    <FormDialog {...{ title, submit, danger, action, onClose }} onSubmit={action.mutate}>
      {children}
    </FormDialog>
  );
}
