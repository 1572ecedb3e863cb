import { Copy } from "lucide-react";
import { api } from "../../api/client";
import { useGet } from "../../api/hooks";
import { Ask } from "../../ui/Ask";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Card, Notice } from "../../ui/Page";
import { toast } from "../../ui/Toasts";
import { Facts, Time, words } from "../../ui/values";

/** The addresses that start it, and how its polls are doing. Other triggers have nothing to show. */
export function Triggers({ name }: { name: string }) {
  const triggers = useGet("/automations/{name}/triggers", { path: { name } }).data?.data ?? [];
  const replace = (
    <Ask
      label="Replace"
      title="Replace the trigger URLs?"
      danger
      done="The URLs are replaced."
      act={() => api.post("/automations/{name}/triggers/replace-urls", { path: { name } })}
    >
      <p>The present ones stop working at once. Whatever uses them must be given the new ones.</p>
    </Ask>
  );
  const addresses = triggers.flatMap(({ key, kind, url }) => (url ? [{ key, kind, url }] : []));
  return (
    <>
      {addresses.length > 0 && (
        <Card title="Trigger URLs" actions={replace}>
          {addresses.map(({ key, kind, url }) => (
            <div key={key} className="trigger-url">
              <Field label={`${words(key)} (${words(kind).toLowerCase()})`}>
                <input readOnly value={url} onFocus={(event) => event.target.select()} />
              </Field>
              {navigator.clipboard && (
                <Button
                  icon={Copy}
                  aria-label={`Copy the URL of ${words(key)}`}
                  onClick={() => navigator.clipboard.writeText(url).then(() => toast("Copied."))}
                />
              )}
            </div>
          ))}
          <small className="quiet">Keep these private: they start this automation.</small>
        </Card>
      )}
      {triggers.map(
        ({ key, poll }) =>
          poll && (
            <Card key={key} title={`Polling: ${words(key)}`}>
              <Facts
                of={{
                  "Last checked": poll.polled_at ? <Time at={poll.polled_at} /> : "Not yet",
                  "Next check": poll.next_at && <Time at={poll.next_at} />,
                }}
              />
              {poll.error && <Notice tone="warn">{poll.error}</Notice>}
            </Card>
          ),
      )}
    </>
  );
}
