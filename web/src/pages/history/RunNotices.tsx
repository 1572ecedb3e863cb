import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { useGet } from "../../api/hooks";
import { Notice } from "../../ui/Page";
import { Time, words } from "../../ui/values";
import { Answers, questionTitle } from "./Question";
import { Sentence } from "./Sentence";

const MOST_WAITS = 5;
const ORDERS: Record<string, string> = { hold: "held", release: "released", skip: "skipped", send_now: "hurried" };

/** Why the run has stopped, or what it waits for. */
export function RunNotices({ run }: { run: Schemas["RunDetail"] }) {
  const isAsking = run.waiting.some((wait) => wait.kind === "answer");
  const asked = useGet("/questions", { query: { run: run.id } }, { enabled: isAsking, live: true });
  const waits = run.waiting.filter((wait) => wait.kind !== "answer");
  return (
    <>
      {run.error && (
        <Notice tone="bad">
          <strong>Failed{run.error.step ? ` at “${words(String(run.error.step))}”` : ""}.</strong>{" "}
          {String(run.error.message)}
        </Notice>
      )}
      {run.reason && (
        <Notice>
          <Sentence text={run.reason} />
        </Notice>
      )}
      {run.needs === "unknown_outcome" && (
        <Notice tone="warn">
          <strong>Something may or may not have gone out.</strong> It is not sent again. Check with whoever should have
          received it, then acknowledge.
        </Notice>
      )}
      {waits.slice(0, MOST_WAITS).map(({ step, iteration, until, reason }) => (
        <Notice key={`${step} ${iteration}`} tone={until ? "info" : "warn"}>
          <strong>
            Waiting{step && ` at “${words(step)}”`}
            {until && " until "}
            <Time at={until} />.
          </strong>{" "}
          <Sentence text={reason} /> {reason?.includes("brake") && <Link href="/attention">Release or discard it</Link>}
        </Notice>
      ))}
      {waits.length > MOST_WAITS && <p className="quiet">More items are waiting too.</p>}
      {isAsking &&
        asked.data?.data.map((question) => (
          <Notice key={`${question.step} ${question.iteration}`} tone="warn">
            <div className="row spread">
              <span>
                <strong>Waiting for an answer.</strong> {questionTitle(question)}
              </span>
              <div className="row">
                <Answers question={question} />
              </div>
            </div>
          </Notice>
        ))}
      {run.orders.map(({ step, action, at }) => (
        <p key={`${step} ${at}`} className="quiet">
          A person {ORDERS[action] ?? action} “{words(step)}” on <Time at={at} />.
        </p>
      ))}
    </>
  );
}
