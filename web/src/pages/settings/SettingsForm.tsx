import type { ReactNode } from "react";
import { useAction } from "../../api/hooks";
import { type Typed, typedIn } from "../../ui/Ask";
import { Button } from "../../ui/Button";
import { Card, Notice } from "../../ui/Page";

interface Props {
  title: string;
  about?: string;
  canChange: boolean;
  save: (typed: Typed) => Promise<unknown>;
  children: ReactNode;
}

export function SettingsForm({ title, about, canChange, save, children }: Props) {
  const saving = useAction(save, { done: "Saved.", quiet: true });
  return (
    <Card title={title}>
      {about && <p className="quiet">{about}</p>}
      <form
        className="stack"
        aria-label={title}
        onSubmit={(event) => {
          event.preventDefault();
          saving.mutate(typedIn(new FormData(event.currentTarget)));
        }}
      >
        <fieldset className="choices" disabled={!canChange}>
          <div className="stack">{children}</div>
        </fieldset>
        {saving.error && <Notice tone="bad">{saving.error.message}</Notice>}
        {canChange && (
          <footer className="row end">
            <Button type="submit" busy={saving.isPending}>
              Save
            </Button>
          </footer>
        )}
      </form>
    </Card>
  );
}
