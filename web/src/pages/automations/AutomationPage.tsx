import { Archive, Download, Pencil, UserPlus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "../../api/client";
import { useAction, useGet } from "../../api/hooks";
import { valuesOf } from "../../forms/values";
import { toYaml } from "../../forms/yaml";
import { useCan } from "../../shell/me";
import { useQueryValues } from "../../ui/address";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Loaded, Notice, Page } from "../../ui/Page";
import { Activation } from "./Activation";
import { Compare } from "./Compare";
import { EnrolDialog } from "./Enrol";
import { OnSwitch } from "./OnSwitch";
import { Overview } from "./Overview";
import { RunNow } from "./RunNow";
import { pageOf, runsOf, type Summary } from "./shared";
import { Versions } from "./Versions";

const PARENT: [string, string] = ["Automations", "/automations"];

export function AutomationPage({ name, tab }: { name: string; tab?: string }) {
  const query = useGet("/automations/{name}/summary", { path: { name } }, { live: true });
  const [values, change] = useQueryValues();
  const canManage = useCan("manage_automations");
  const summary = query.data;
  if (!summary) {
    return (
      <Page title={name} parent={PARENT}>
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  }
  const { automation, draft } = summary;
  const wanted = Number(values.get("activate") ?? values.get("revert"));
  const restorable = automation.status === "archived" && (automation.version ?? draft);
  return (
    <Page
      title={automation.name}
      about={summary.description}
      parent={PARENT}
      actions={<Actions summary={summary} />}
      tabs={[
        ["Overview", pageOf(name)],
        ["Versions", pageOf(name, "/versions")],
        ["Compare", pageOf(name, "/compare")],
        ["Runs", runsOf(automation.name)],
      ]}
    >
      {(restorable || (draft && !tab)) && (
        <Notice>
          <div className="row spread">
            {restorable
              ? "This automation is archived, and starts no runs."
              : `Version ${draft} is a draft. No run uses it until it is activated.`}
            {canManage && (
              <Button onClick={() => change({ activate: restorable || draft })}>
                {restorable ? "Restore" : "Review the draft"}
              </Button>
            )}
          </div>
        </Notice>
      )}
      {tab === "versions" ? (
        <Versions automation={automation} />
      ) : tab === "compare" ? (
        <Compare summary={summary} />
      ) : (
        <Overview summary={summary} />
      )}
      {canManage && wanted > 0 && (
        <Activation
          key={wanted}
          automation={automation}
          number={wanted}
          isRevert={!values.has("activate")}
          onClose={() => change({ activate: null, revert: null })}
        />
      )}
    </Page>
  );
}

function Actions({ summary }: { summary: Summary }) {
  const { name, on, status, version } = summary.automation;
  const [dialog, setDialog] = useState<"enrol" | "archive">();
  const close = () => setDialog(undefined);
  const canManage = useCan("manage_automations");
  const download = useAction(async () => {
    const path = { name, number: version ?? summary.draft ?? 1 };
    const { document: content } = await api.get("/automations/{name}/versions/{number}", { path });
    const href = URL.createObjectURL(new Blob([toYaml(content)], { type: "application/yaml" }));
    Object.assign(document.createElement("a"), { href, download: `${name}.yaml` }).click();
    URL.revokeObjectURL(href);
  });
  const archive = useAction(() => api.post("/automations/{name}/archive", { path: { name } }), {
    done: `${name} is archived.`,
    after: close,
    quiet: true,
  });
  const enrolling = summary.triggers.filter((trigger) => !valuesOf(trigger.config).schedule);
  return (
    <>
      <OnSwitch summary={summary} />
      <RunNow summary={summary} />
      {canManage && on && enrolling.length > 0 && (
        <Button icon={UserPlus} onClick={() => setDialog("enrol")}>
          Enrol a customer
        </Button>
      )}
      <Button icon={Download} aria-label="Download as YAML" onClick={() => download.mutate()} />
      {canManage && status !== "archived" && (
        <Button icon={Archive} aria-label="Archive" onClick={() => setDialog("archive")} />
      )}
      {canManage && (
        <Link className="button primary" href={pageOf(name, "/edit")}>
          <Pencil aria-hidden />
          Edit
        </Link>
      )}
      {dialog === "enrol" && <EnrolDialog name={name} triggers={enrolling} onClose={close} />}
      {dialog === "archive" && (
        <FormDialog
          title={`Archive ${name}?`}
          submit="Archive"
          danger
          action={archive}
          onSubmit={() => archive.mutate()}
          onClose={close}
        >
          <p>It is turned off and put away. Runs under way go on, its history stays, and you can restore it.</p>
        </FormDialog>
      )}
    </>
  );
}
