import { Globe, Plus } from "lucide-react";
import { useState } from "react";
import { api, type Schemas } from "../../api/client";
import { useAction, useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Copyable, Input, Tick } from "../../ui/inputs";
import { Card, Empty, Notice } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Badge, Time, type Tone, words } from "../../ui/values";
import { Section } from "./Section";

type Domain = Schemas["DomainView"];

const TRUSTED = "My mail server signs this domain's mail, so send without a DNS check";
const TONES: Record<string, Tone> = { verified: "good", failed: "bad", wrong: "bad", missing: "warn", pending: "warn" };

const Standing = ({ is }: { is: string }) => (
  <Badge tone={TONES[is]}>{is === "not_started" ? "Not checked" : words(is)}</Badge>
);

export function Domains() {
  const isOwner = useCan("administer");
  const list = useList("/domains");
  const [opened, setOpened] = useState<string>();
  const shown = list.data?.find((domain) => domain.name === opened);
  const add = (
    <Ask
      label="Add domain"
      icon={Plus}
      act={(typed) => api.post("/domains", { body: { name: typed("name"), trusted: !!typed("trusted") } })}
      after={(domain) => setOpened(domain.name)}
    >
      <Input label="Domain" name="name" placeholder="example.com" required hint="It does not cover its subdomains." />
      <Tick label={TRUSTED} name="trusted" />
    </Ask>
  );
  return (
    <Section
      title="Sender domains"
      about="Real mail goes out only from a verified or trusted domain."
      action={isOwner && add}
    >
      <PagedTable
        label="Sender domains"
        list={list}
        rowKey={(domain) => domain.id}
        empty={
          <Empty icon={Globe} title="No domains yet">
            The test inbox needs none.
          </Empty>
        }
        columns={{
          Domain: (domain) => <strong>{domain.name}</strong>,
          DNS: (domain) => <Standing is={domain.status} />,
          "Can send": (domain) => (domain.may_send ? `Yes${domain.trusted ? ", trusted" : ""}` : "Not yet"),
          Checked: (domain) => <Time at={domain.checked_at} />,
          _Actions: (domain) => (
            <div className="row">
              <Button kind="ghost" onClick={() => setOpened(domain.name)}>
                DNS records
              </Button>
              {isOwner && <Changes domain={domain} />}
            </div>
          ),
        }}
      />
      {shown && <Records domain={shown} onClose={() => setOpened(undefined)} />}
    </Section>
  );
}

function Changes({ domain }: { domain: Domain }) {
  const path = { name: domain.name };
  const isUnset = domain.open_tracking === null && domain.click_tracking === null;
  return (
    <>
      <Ask
        label="Edit"
        title={domain.name}
        submit="Save"
        kind="ghost"
        act={(typed) => {
          const tracking = { open_tracking: !!typed("opens"), click_tracking: !!typed("clicks") };
          const staysUnset = isUnset && !typed("own");
          return api.patch("/domains/{name}", {
            path,
            body: { trusted: !!typed("trusted"), ...(!staysUnset && tracking) },
          });
        }}
      >
        <Tick label={TRUSTED} name="trusted" defaultChecked={domain.trusted} />
        <Tracking domain={domain} isUnset={isUnset} />
      </Ask>
      <Ask
        label="Remove"
        title={`Remove ${domain.name}?`}
        kind="ghost"
        danger
        act={() => api.delete("/domains/{name}", { path })}
      >
        <p>Its signing key is deleted, and real mail from it fails until you add and verify it again.</p>
      </Ask>
    </>
  );
}

function Tracking({ domain, isUnset }: { domain: Domain; isUnset: boolean }) {
  const [isOwn, setOwn] = useState(!isUnset);
  return (
    <>
      {isUnset && (
        <Tick
          label="Set tracking for all its mail (now only marketing mail is tracked)"
          name="own"
          onChange={() => setOwn(!isOwn)}
        />
      )}
      {isOwn && <Tick label="Track opens" name="opens" defaultChecked={!!domain.open_tracking} />}
      {isOwn && <Tick label="Track clicks" name="clicks" defaultChecked={!!domain.click_tracking} />}
    </>
  );
}

function Records({ domain, onClose }: { domain: Domain; onClose: () => void }) {
  const isOwner = useCan("administer");
  const [nameserver, setNameserver] = useState("");
  const verify = useAction(
    () =>
      api.post("/domains/{name}/verify", {
        path: { name: domain.name },
        body: { nameserver: nameserver.trim() || null },
      }),
    { quiet: true },
  );
  return (
    <Dialog title={`DNS records for ${domain.name}`} wide onClose={onClose}>
      <div className="stack">
        <p className="quiet">Add these where your domain's DNS is kept. A change can take some hours to show.</p>
        {domain.records.map((record) => (
          <Card
            key={record.record}
            title={`${record.record} (${record.type} record, ${record.required ? "required" : "advised"})`}
            actions={<Standing is={record.status} />}
          >
            <div className="two-up">
              <Copyable label={`${record.record} name`} value={record.name} />
              <Copyable label={`${record.record} value`} value={record.value} />
            </div>
            {record.detail && <small className="quiet">{record.detail}</small>}
          </Card>
        ))}
        {verify.error && <Notice tone="bad">{verify.error.message}</Notice>}
        {isOwner && (
          <div className="copyable">
            <Input
              label="Name server to ask (optional)"
              value={nameserver}
              onChange={(event) => setNameserver(event.target.value)}
            />
            <Button kind="primary" busy={verify.isPending} onClick={() => verify.mutate()}>
              Verify
            </Button>
          </div>
        )}
      </div>
    </Dialog>
  );
}
