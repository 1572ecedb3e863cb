import { useState } from "react";
import { Link, useLocation } from "wouter";
import { ApiError, api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Button, Switch } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Notice } from "../../ui/Page";
import { toast } from "../../ui/Toasts";
import { Badge, counted, words } from "../../ui/values";
import { pageOf, type Summary } from "./shared";

/** What is left to settle after asking to turn an automation on. */
export type Turning = { refusal: string } | { backlog: number } | null;

export async function turnOn(name: string): Promise<Turning> {
  try {
    await api.post("/automations/{name}/on", { path: { name } });
  } catch (error) {
    if (error instanceof ApiError && error.status === 409) return { refusal: error.message };
    throw error;
  }
  toast(`${name} is on.`);
  // It is on by now, whatever becomes of the count.
  const backlog = await api.get("/automations/{name}/backlog", { path: { name } }).catch((error: Error) => {
    toast(`${name} is on, but records that are already due could not be counted. ${error.message}`, "bad");
  });
  return backlog?.count ? { backlog: backlog.count } : null;
}

export function OnSwitch({ summary: { automation, draft } }: { summary: Summary }) {
  const { name, on, status } = automation;
  const [, go] = useLocation();
  const [turning, setTurning] = useState<Turning>(null);
  const start = useAction(() => turnOn(name), { after: setTurning });
  const stop = useAction(() => api.post("/automations/{name}/off", { path: { name } }), {
    done: `${name} is off. Runs under way go on.`,
  });
  const canManage = useCan("manage_automations");
  if (status === "archived") return <Badge>Archived</Badge>;
  if (!canManage) return <Badge tone={on ? "good" : "quiet"}>{on ? "On" : "Off"}</Badge>;
  const isBusy = start.isPending || stop.isPending;
  const flip = () => (status === "draft" ? go(pageOf(name, `?activate=${draft}`)) : (on ? stop : start).mutate());
  return (
    <>
      <Switch on={on} label={`${name} is on`} aria-busy={isBusy} onClick={() => isBusy || flip()} />
      <TurningDialog name={name} turning={turning} onChange={setTurning} />
    </>
  );
}

interface TurningProps {
  name: string;
  turning: Turning;
  /** With null once nothing is left. */
  onChange: (next: Turning) => void;
}

export function TurningDialog({ turning, ...props }: TurningProps) {
  if (!turning) return null;
  return "refusal" in turning ? <Refused {...turning} {...props} /> : <Backlog {...turning} {...props} />;
}

function Refused({ name, refusal, onChange }: Omit<TurningProps, "turning"> & { refusal: string }) {
  const again = useAction(() => turnOn(name), { after: onChange, quiet: true });
  return (
    <Dialog title={`${name} cannot be turned on yet`} onClose={() => onChange(null)}>
      <div className="stack">
        <Reasons name={name} refusal={refusal} onFixed={again.mutate} />
        {again.error && <Notice tone="bad">{again.error.message}</Notice>}
        <footer className="row end">
          <Button onClick={() => onChange(null)}>Leave it off</Button>
          <Button busy={again.isPending} onClick={() => again.mutate()}>
            Try again
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}

/** Each reason once, with the steps that it holds for and a way forward. */
export function Reasons({ name, refusal, onFixed }: { name: string; refusal: string; onFixed: () => void }) {
  const canAdminister = useCan("administer");
  const addTestBilling = useAction(
    async () => {
      const taken = (await api.get("/connections", { query: { limit: 1000 } })).data.map((each) => each.name);
      let free = "test-billing";
      for (let number = 2; taken.includes(free); number++) free = `test-billing-${number}`;
      await api.put("/connections/{name}", { path: { name: free }, body: { kind: "test_billing", settings: {} } });
    },
    { after: () => onFixed(), quiet: true },
  );
  const steps = new Map<string, string[]>();
  for (const line of refusal.replace(/^'.*?' cannot be on:\s*/, "").split("\n")) {
    const [, step, of, reason = line] = /^step '(.+?)'(?: of '(.+?)')?: (.*)/.exec(line) ?? [];
    steps.set(reason, [...(steps.get(reason) ?? []), ...(step ? [words(step) + (of ? ` in ${of}` : "")] : [])]);
  }
  return [...steps].map(([reason, where]) => {
    const lacksBilling = reason.includes("no billing connection");
    const isOutside = /connection|limit of/.test(reason);
    return (
      <Notice key={reason} tone="warn">
        <div className="reason">
          <strong>
            {lacksBilling ? "There is no billing connection." : reason.charAt(0).toUpperCase() + reason.slice(1)}
          </strong>
          {where.length > 0 && <small>At: {where.join(", ")}</small>}
          {lacksBilling && <p>A test connection lets you try it now, and charges nobody.</p>}
          {isOutside && !canAdminister && <p>Ask an owner of the workspace to see to this.</p>}
          <div className="row">
            {lacksBilling && canAdminister && (
              <Button kind="primary" busy={addTestBilling.isPending} onClick={() => addTestBilling.mutate()}>
                Add a test billing connection
              </Button>
            )}
            {reason.includes("connection") && canAdminister && <Link href="/connections">Go to connections</Link>}
            {!isOutside && <Link href={pageOf(name, "/edit")}>Open the editor</Link>}
          </div>
          {lacksBilling && addTestBilling.error && <p className="error">{addTestBilling.error.message}</p>}
        </div>
      </Notice>
    );
  });
}

function Backlog({ name, backlog, onChange }: Omit<TurningProps, "turning"> & { backlog: number }) {
  const enrol = useAction(() => api.post("/automations/{name}/backlog", { path: { name } }), {
    done: ({ count }) => `Enrolled ${counted(count, "record")}.`,
    after: () => onChange(null),
    quiet: true,
  });
  return (
    <FormDialog
      title="Include those that are already due?"
      submit={`Enrol ${counted(backlog, "record")}`}
      cancel="Only new ones"
      action={enrol}
      onSubmit={() => enrol.mutate()}
      onClose={() => onChange(null)}
    >
      <p>
        {name} is on. It found <strong>{counted(backlog, "record")}</strong> already overdue or inside the window.
        Enrolling starts a run for each right away, with whatever that sends or charges.
      </p>
    </FormDialog>
  );
}
