import { useGet } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Copyable } from "../../ui/inputs";
import { Notice } from "../../ui/Page";
import { Facts, Time } from "../../ui/values";

/** How far a connection has synced, and the addresses that its service must call. */
export function KindState({ name, kind }: { name: string; kind: string }) {
  if (kind === "stripe") return <Stripe name={name} />;
  if (kind === "twilio") return <Twilio name={name} />;
  if (kind === "hubspot" || kind === "salesforce") return <Crm name={name} />;
  return kind.endsWith("_reports") && <Reports name={name} />;
}

const when = (at: string | null) => at && <Time at={at} />;

function Stripe({ name }: { name: string }) {
  const sync = useGet("/connections/{name}/stripe", { path: { name } }, { live: true }).data;
  if (!sync) return null;
  const stages = {
    baseline: `First sync: ${sync.baseline_records.toLocaleString()} records so far`,
    polling: "Running",
    broken: "Stopped",
  };
  return (
    <>
      <Facts
        of={{
          Sync: stages[sync.status],
          "Stripe account": sync.account,
          "Last read": when(sync.polled_at),
          "Next read": when(sync.next_poll_at),
          "Changes waiting": sync.waiting_events > 0 && sync.waiting_events,
        }}
      />
      {sync.error && sync.status !== "broken" && <Notice tone="warn">{sync.error}</Notice>}
      {sync.left_out > 0 && (
        <Notice tone="warn">{`Records left out: ${sync.left_out}. ${sync.left_out_reason ?? ""}`}</Notice>
      )}
      <Copyable label="Webhook URL (optional, for quicker updates)" value={sync.webhook_url} />
    </>
  );
}

function Crm({ name }: { name: string }) {
  const poll = useGet("/connections/{name}/crm/poll", { path: { name } }, { live: true }).data;
  if (!poll) return null;
  const stage = poll.has_baseline ? "Running" : "The first sync is not done";
  return (
    <>
      <Facts of={{ Sync: stage, "Last read": when(poll.polled_at), "Next read": when(poll.next_at) }} />
      {poll.error && <Notice tone="warn">{poll.error}</Notice>}
    </>
  );
}

function Twilio({ name }: { name: string }) {
  const urls = useGet("/connections/{name}/twilio", { path: { name } }).data;
  if (!urls) return null;
  return (
    <>
      <div className="two-up">
        <Copyable label="URL for “A message comes in”" value={urls.messages} />
        <Copyable label="URL for “Call status changes”" value={urls.calls} />
      </div>
      {!urls.is_public && (
        <Notice tone="warn">Twilio cannot reach these until the server has a public address (ENSUE_URL).</Notice>
      )}
    </>
  );
}

function Reports({ name }: { name: string }) {
  const urls = useGet("/report-urls", undefined, { enabled: useCan("administer") }).data?.data;
  const own = urls?.find(({ connection }) => connection === name);
  return own && <Copyable label="Webhook URL (keep it secret)" value={own.url} />;
}
