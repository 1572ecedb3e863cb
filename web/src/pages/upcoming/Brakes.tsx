import { Gauge, Plus } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas } from "../../api/client";
import { useGet } from "../../api/hooks";
import { Field } from "../../ui/Field";
import { Empty, Loaded } from "../../ui/Page";
import { Table } from "../../ui/Table";
import { Badge, words } from "../../ui/values";
import { Confirmed } from "../history/Confirmed";
import { useAutomationOptions } from "../history/Filters";
import { KINDS, type Kind } from "./entries";

type Brake = Schemas["BrakeView"];

const PERIODS = ["1 minute", "1 hour", "1 day", "7 days", "30 days"];

const periodOf = (per: string) => per.replace(/^1 /, "");

function save(form: FormData, brake?: Brake) {
  const kind = (brake?.kind ?? form.get("kind")) as Kind;
  const automation = brake ? brake.automation : form.get("automation") || null;
  return api.put("/brakes/{kind}", {
    path: { kind },
    body: { limit: Number(form.get("limit")), per: form.get("per"), automation },
  });
}

export function Brakes() {
  const automations = useAutomationOptions();
  return (
    <>
      <div className="row spread">
        <p className="quiet">Past a brake's limit, the rest is held until a person releases or discards it.</p>
        <Confirmed kind="primary" icon={Plus} label="Add brake" title="Add a brake" act={save} done="Brake saved.">
          <Field label="On">
            <select name="kind">
              {Object.keys(KINDS).map((kind) => (
                <option key={kind} value={kind}>
                  {words(kind)}
                </option>
              ))}
            </select>
          </Field>
          <Field label="From" hint="This replaces a brake on the same things.">
            <select name="automation">
              {automations.map(([name, label]) => (
                <option key={name} value={name}>
                  {label}
                </option>
              ))}
            </select>
          </Field>
          <Limit />
        </Confirmed>
      </div>
      <Loaded query={useGet("/brakes", undefined, { live: true })}>
        {({ data }) => (
          <Table
            label="Brakes"
            rows={data}
            rowKey={(brake) => `${brake.kind} ${brake.automation}`}
            columns={{
              On: (brake) => <strong>{words(brake.kind)}</strong>,
              From: (brake) => brake.automation ?? "All automations",
              Limit: (brake) => `${brake.limit} per ${periodOf(brake.per)}`,
              Used: (brake) => brake.used,
              State: (brake) =>
                brake.engaged ? (
                  <Link href="/attention">
                    <Badge tone="warn">Holding {brake.held}</Badge>
                  </Link>
                ) : (
                  <Badge tone="good">Clear</Badge>
                ),
              _Actions: (brake) => <Changes brake={brake} />,
            }}
            empty={
              <Empty icon={Gauge} title="No brakes">
                <p>Nothing limits how much automations may send, charge or cancel.</p>
              </Empty>
            }
          />
        )}
      </Loaded>
    </>
  );
}

function Changes({ brake }: { brake: Brake }) {
  const which = { path: { kind: brake.kind as Kind }, query: { automation: brake.automation } };
  return (
    <div className="row">
      <Confirmed label="Change" title={`Brake on ${brake.kind}`} act={(form) => save(form, brake)} done="Brake saved.">
        <Limit brake={brake} />
        {brake.engaged && <p className="quiet">A higher limit releases nothing that is held already.</p>}
      </Confirmed>
      <Confirmed
        label="Remove"
        title={`Remove the brake on ${brake.kind}?`}
        danger
        act={() => api.delete("/brakes/{kind}", which)}
        done="Brake removed."
      >
        <p>It will no longer stop an automation that goes wrong.</p>
      </Confirmed>
    </div>
  );
}

function Limit({ brake }: { brake?: Brake }) {
  const per = brake?.per ?? "1 hour";
  return (
    <>
      <Field label="Limit" hint="With 0, a person is asked about each one.">
        <input name="limit" type="number" required min={0} max={100_000} defaultValue={brake?.limit ?? undefined} />
      </Field>
      <Field label="Per">
        <select name="per" defaultValue={per}>
          {[...new Set([...PERIODS, per])].map((each) => (
            <option key={each} value={each}>
              {words(periodOf(each))}
            </option>
          ))}
        </select>
      </Field>
    </>
  );
}
