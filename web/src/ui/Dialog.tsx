import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button } from "./Button";
import { Notice } from "./Page";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  children: ReactNode;
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input, select, textarea")?.focus();
    return () => element?.close(); // which gives the focus back
  }, []);
  return (
    <dialog ref={dialog} className={wide ? "dialog wide" : "dialog"} aria-labelledby={heading} onClose={onClose}>
      <header className="row spread">
        <h2 id={heading}>{title}</h2>
        <Button kind="ghost" icon={X} aria-label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

interface FormProps extends Props {
  submit: string;
  cancel?: string;
  danger?: boolean;
  /** From `useAction`, with `quiet`. */
  action: { isPending: boolean; error: Error | null };
  onSubmit: (values: FormData) => void;
}

export function FormDialog({ submit, cancel = "Cancel", danger, action, onSubmit, children, ...dialog }: FormProps) {
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit(new FormData(event.currentTarget));
        }}
      >
        {children}
        {action.error && <Notice tone="bad">{action.error.message}</Notice>}
        <footer className="row end">
          <Button onClick={dialog.onClose}>{cancel}</Button>
          <Button type="submit" kind={danger ? "danger" : "primary"} busy={action.isPending}>
            {submit}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
