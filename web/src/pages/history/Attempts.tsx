import type { Schemas } from "../../api/client";
import { MailFrame } from "../../ui/MailFrame";
import { Badge, Facts, Time, type Tone, toneOf, words } from "../../ui/values";
import { Data, isRecord } from "./Data";
import { Sentence } from "./Sentence";

type Attempt = Schemas["AttemptView"];

const OUTCOMES: Record<string, [string, Tone]> = {
  passing: ["Failed for now", "warn"],
  permanent: ["Failed", "bad"],
  unknown: ["Outcome unknown", "warn"],
  hold: ["Held", "warn"],
  defer: ["Put off", "info"],
  skip: ["Skipped", "quiet"],
};

const asText = (value: unknown) => (typeof value === "string" ? value : null);

export function Attempts({ attempts }: { attempts: Attempt[] }) {
  return attempts.map((attempt) => {
    const [label, tone] = OUTCOMES[attempt.outcome] ?? [words(attempt.outcome), toneOf(attempt.outcome)];
    return (
      <details key={attempt.number} className="fold" open={attempt === attempts.at(-1)}>
        <summary>
          Attempt {attempt.number} <Badge tone={tone}>{label}</Badge> <Time at={attempt.started_at} />
        </summary>
        <div className="stack">
          {(attempt.error || attempt.reason) && (
            <p>
              <Sentence text={attempt.error ?? attempt.reason} />
            </p>
          )}
          <Request request={attempt.request} />
          <Data title="Response" value={attempt.response} />
        </div>
      </details>
    );
  });
}

function Request({ request }: { request: unknown }) {
  if (!isRecord(request) || !("subject" in request && "from" in request))
    return <Data title="Request" value={request} />;
  const to = [request.to].flat().join(", ");
  return (
    <>
      <Facts of={{ From: asText(request.from), To: to, Subject: asText(request.subject) }} />
      <MailFrame html={asText(request.html)} text={asText(request.text)} />
    </>
  );
}
