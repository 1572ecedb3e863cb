import { type ComponentProps, type ReactNode, useState } from "react";
import { useAction } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";

interface Props<Result> extends Pick<ComponentProps<typeof Button>, "kind" | "icon"> {
  label: string;
  /** The dialog's question. */
  title: string;
  danger?: boolean;
  act: (values: FormData) => Promise<Result>;
  done: string | ((result: Result) => string);
  after?: (result: Result) => void;
  children: ReactNode;
}

/** A button that steps in on automations, and asks first. */
export function Confirmed<Result>({ label, kind, icon, title, danger, act, done, after, children }: Props<Result>) {
  const [isOpen, setOpen] = useState(false);
  const action = useAction(act, {
    done,
    quiet: true,
    after(result) {
      setOpen(false);
      after?.(result);
    },
  });
  const open = () => {
    action.reset();
    setOpen(true);
  };
  if (!useCan("manage_automations")) return null;
  return (
    <>
      <Button kind={kind} icon={icon} onClick={open}>
        {label}
      </Button>
      {isOpen && (
        <FormDialog
          {...{ title, danger, action }}
          submit={label}
          onSubmit={action.mutate}
          onClose={() => setOpen(false)}
        >
          {children}
        </FormDialog>
      )}
    </>
  );
}

/** The same, for what neither sends nor destroys. */
export function AtOnce({ label, act, done }: { label: string; act: () => Promise<unknown>; done: string }) {
  const action = useAction(act, { done });
  if (!useCan("manage_automations")) return null;
  return (
    <Button busy={action.isPending} onClick={() => action.mutate()}>
      {label}
    </Button>
  );
}
