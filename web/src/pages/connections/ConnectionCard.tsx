import { useState } from "react";
import { api, type Schemas } from "../../api/client";
import { useAction } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Button } from "../../ui/Button";
import { Card, Notice } from "../../ui/Page";
import { Badge, Facts, Time, words } from "../../ui/values";
import { shown } from "../records/Value";
import { ConnectionForm } from "./ConnectionForm";
import { KindState } from "./KindState";
import { type CatalogKind, kindName } from "./names";

export function ConnectionCard({ connection, kind }: { connection: Schemas["ConnectionView"]; kind?: CatalogKind }) {
  const { name, broken, settings } = connection;
  const isOwner = useCan("administer");
  const [isEditing, setEditing] = useState(false);
  const check = useAction(() => api.post("/connections/{name}/check", { path: { name } }));
  const isCurrent = check.data?.connection.updated_at === connection.updated_at;
  const actions = (
    <>
      <Button busy={check.isPending} onClick={() => check.mutate()}>
        {check.isPending ? "Checking…" : "Check"}
      </Button>
      <Button kind={broken ? "primary" : "plain"} onClick={() => setEditing(true)}>
        {broken ? "Mend" : "Edit"}
      </Button>
      <Ask
        label="Remove"
        title={`Remove ${name}?`}
        kind="ghost"
        danger
        act={() => api.delete("/connections/{name}", { path: { name } })}
      >
        <p>Its settings are deleted, and steps that name it stop working.</p>
      </Ask>
    </>
  );
  return (
    <Card title={name} actions={isOwner && actions}>
      <Facts
        of={{
          Kind: kindName(connection.kind),
          Status: broken && <Badge tone="bad">Broken</Badge>,
          ...Object.fromEntries(Object.keys(settings).map((each) => [words(each), shown(settings, each)])),
          Changed: <Time at={connection.updated_at} />,
        }}
      />
      {broken && <Notice tone="bad">{`${broken}\nRuns that need it wait until it is mended.`}</Notice>}
      {check.data && isCurrent && !broken && (
        <div role="status">
          <Notice tone={check.data.ok ? "good" : "warn"}>{check.data.detail}</Notice>
        </div>
      )}
      <KindState name={name} kind={connection.kind} />
      {isEditing && kind && <ConnectionForm kind={kind} was={connection} onClose={() => setEditing(false)} />}
    </Card>
  );
}
