import type { ComponentProps } from "react";
import { useAction } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Button } from "../../ui/Button";

type Props<Result> = Omit<ComponentProps<typeof Ask<Result>>, "act"> & { act: (values: FormData) => Promise<Result> };

/** A button that steps in on automations, and asks first. */
export function Confirmed<Result>({ act, ...props }: Props<Result>) {
  return useCan("manage_automations") && <Ask {...props} act={(_, form) => act(form)} />;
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
