import { CircleCheck } from "lucide-react";
import { Link } from "wouter";
import { api, type Schemas } from "../../api/client";
import { useCan } from "../../shell/me";
import { Card, Empty, Loaded, Page } from "../../ui/Page";
import { Time } from "../../ui/values";
import { AtOnce } from "../history/Confirmed";
import { Sentence } from "../history/Sentence";
import type { Kind } from "../upcoming/entries";
import { Line } from "../upcoming/Line";
import { totalOf, useAttention } from "./AttentionCount";
import { Held } from "./Held";
import { Failures, Questions, UnknownOutcomes } from "./RunSections";

export default function Area() {
  return (
    <Page title="Needs attention" about="Everything that waits for a person.">
      <Loaded query={useAttention(5000)}>{(found) => <Sections found={found} />}</Loaded>
    </Page>
  );
}

function Sections({ found }: { found: Schemas["Attention"] }) {
  const { brakes = [], connections = [], alerts = [] } = found;
  const canMend = useCan("administer");
  if (!totalOf(found)) {
    return (
      <Empty icon={CircleCheck} title="Nothing needs you">
        <p>Failed runs, approvals, engaged brakes and broken connections appear here.</p>
      </Empty>
    );
  }
  return (
    <>
      {found.questions > 0 && <Questions />}
      {[...new Set(brakes.map(({ kind }) => kind as Kind))].map((kind) => (
        <Held key={kind} kind={kind} brakes={brakes.filter((brake) => brake.kind === kind)} />
      ))}
      {connections.length > 0 && (
        <Card title="Broken connections">
          <ul className="lines">
            {connections.map(({ name, reason, alert_id }) => (
              <Line
                key={name}
                title={name}
                about={[reason, "What needs it is held until it is mended"]}
                actions={
                  <>
                    {canMend && (
                      <Link className="button" href="/connections">
                        Mend
                      </Link>
                    )}
                    {alert_id && <Dismiss id={alert_id} />}
                  </>
                }
              />
            ))}
          </ul>
        </Card>
      )}
      {found.unknown_outcomes > 0 && <UnknownOutcomes />}
      {found.failures > 0 && <Failures count={found.failures} />}
      {alerts.length > 0 && (
        <Card title="Alerts">
          <ul className="lines">
            {alerts.map(({ id, text, raised_at }) => (
              <Line
                key={id}
                title={
                  <span>
                    <Sentence text={text} />
                  </span>
                }
                about={[<Time key="at" at={raised_at} />]}
                actions={<Dismiss id={id} />}
              />
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}

const Dismiss = ({ id }: { id: string }) => (
  <AtOnce
    label="Dismiss"
    act={() => api.post("/alerts/{alert_id}/dismiss", { path: { alert_id: id } })}
    done="Dismissed."
  />
);
