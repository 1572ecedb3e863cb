import { Archive, Plus, SearchX, Sparkles, Workflow } from "lucide-react";
import { useState } from "react";
import { Link, Redirect, useLocation } from "wouter";
import { useAction, useGet, useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { useQueryValues } from "../../ui/address";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Empty, Page } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Badge } from "../../ui/values";
import { OnSwitch } from "./OnSwitch";
import { Outcomes } from "./Outcomes";
import { RunNow } from "./RunNow";
import { Starts } from "./Starts";
import { checkNameIsFree, pageOf, runsOf, type Summary } from "./shared";

export function Dashboard() {
  const [values, change] = useQueryValues();
  const [search, archived] = [values.get("search") ?? "", values.has("archived")];
  const list = useList("/dashboard", { query: { search, archived } }, { live: true });
  const any = useGet("/automations", { query: { limit: 1 } });
  const canManage = useCan("manage_automations");
  if (canManage && any.data?.data.length === 0 && !any.isFetching) return <Redirect to="/welcome" replace />;
  return (
    <Page
      title="Automations"
      actions={
        <>
          <Link className="button" href="/recipes">
            Recipes
          </Link>
          <NewAutomation kind="primary" />
        </>
      }
    >
      <div className="row filters">
        <input
          type="search"
          aria-label="Search by name"
          placeholder="Search by name"
          maxLength={200}
          value={search}
          onChange={(event) => change({ search: event.target.value })}
        />
        <select
          aria-label="Show"
          value={archived ? "yes" : ""}
          onChange={(event) => change({ archived: event.target.value })}
        >
          <option value="">In use</option>
          <option value="yes">Archived</option>
        </select>
      </div>
      <PagedTable
        list={list}
        label="Automations"
        rowKey={(row) => row.automation.id}
        columns={{
          Automation: (row) => <Named row={row} />,
          Starts: (row) => <Starts summary={row} />,
          "Latest runs": (row) => <Outcomes summary={row} />,
          "Tasks this month": ({ automation: { name }, tasks }) => (
            <Link href={runsOf(name)} aria-label={`${tasks.toLocaleString()} tasks: see the runs of ${name}`}>
              {tasks.toLocaleString()}
            </Link>
          ),
          _Actions: (row) => (
            <div className="row end">
              <RunNow summary={row} />
              <OnSwitch summary={row} />
            </div>
          ),
        }}
        empty={
          search ? (
            <Empty icon={SearchX} title="No automation has such a name" />
          ) : archived ? (
            <Empty icon={Archive} title="Nothing is archived">
              <p>An archived automation starts no runs, and keeps its history.</p>
            </Empty>
          ) : (
            <Empty icon={Workflow} title="No automations are in use">
              <Link href="/recipes">Browse the recipes</Link>
            </Empty>
          )
        }
      />
    </Page>
  );
}

function Named({ row: { automation, description, draft } }: { row: Summary }) {
  return (
    <div className="automation-name">
      <div>
        <Link href={pageOf(automation.name)}>{automation.name}</Link>{" "}
        {draft && <Badge tone="warn">{automation.version ? "Newer draft" : "Draft"}</Badge>}
      </div>
      {description && <small className="quiet">{description}</small>}
    </div>
  );
}

export function NewAutomation({ kind }: { kind?: "primary" }) {
  const [way, setWay] = useState<"described" | "built">();
  if (!useCan("manage_automations")) return null;
  return (
    <>
      <Button icon={Sparkles} onClick={() => setWay("described")}>
        Describe it
      </Button>
      <Button kind={kind} icon={Plus} onClick={() => setWay("built")}>
        New automation
      </Button>
      {way && <NameDialog isDescribed={way === "described"} onClose={() => setWay(undefined)} />}
    </>
  );
}

function NameDialog({ isDescribed, onClose }: { isDescribed: boolean; onClose: () => void }) {
  const [, go] = useLocation();
  const start = useAction(
    async (name: string) => {
      if (!/^[\p{L}\p{N}_ .-]+$/u.test(name) || !/[\p{L}\p{N}]/u.test(name))
        throw new Error("A name has letters or digits, and may have spaces, hyphens, underscores and full stops.");
      await checkNameIsFree(name);
      go(pageOf(name, isDescribed ? "/edit?assistant" : "/edit"));
    },
    { quiet: true },
  );
  return (
    <FormDialog
      title={isDescribed ? "Describe an automation" : "New automation"}
      submit={isDescribed ? "Open the assistant" : "Create"}
      action={start}
      onClose={onClose}
      onSubmit={(form) => start.mutate(String(form.get("name")).trim())}
    >
      <Field label="Name" hint="Such as “Chase failed payments”. It cannot be changed later.">
        <input name="name" required maxLength={100} autoComplete="off" />
      </Field>
      <p className="quiet">
        Or <Link href="/recipes">start from a recipe</Link>.
      </p>
    </FormDialog>
  );
}
