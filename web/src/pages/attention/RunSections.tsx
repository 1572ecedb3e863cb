import { Link } from "wouter";
import { api } from "../../api/client";
import { useList } from "../../api/hooks";
import { Time } from "../../ui/values";
import { AtOnce } from "../history/Confirmed";
import { Customer } from "../history/Customer";
import { Answers, questionTitle } from "../history/Question";
import { BulkAction, RunAction } from "../history/RunActions";
import { Outcome } from "../history/Runs";
import { Line } from "../upcoming/Line";
import { FIRST_FEW, Section } from "./Section";

export function Questions() {
  const list = useList("/questions", { query: { limit: FIRST_FEW } }, { live: true });
  return (
    <Section title="Waiting for an answer" list={list}>
      {(question) => (
        <Line
          key={`${question.run_id} ${question.step} ${question.iteration}`}
          title={<Link href={`/runs/${question.run_id}`}>{questionTitle(question)}</Link>}
          about={[<Customer key="who" of={question} />, question.automation, <Time key="at" at={question.asked_at} />]}
          actions={<Answers question={question} />}
        >
          {question.description && <p className="pre">{question.description}</p>}
        </Line>
      )}
    </Section>
  );
}

export function UnknownOutcomes() {
  const list = useList("/runs", { query: { needs: "unknown_outcome", limit: FIRST_FEW } }, { live: true });
  return (
    <Section
      title="Unknown outcomes"
      about="Something may or may not have gone out, and is not sent again. Open the run to see what."
      list={list}
    >
      {(run) => (
        <Line
          key={run.id}
          title={<Link href={`/runs/${run.id}`}>{run.automation}</Link>}
          about={[<Customer key="who" of={run} />, <Time key="at" at={run.started_at} />]}
          actions={<RunAction verb="acknowledge" runId={run.id} />}
        />
      )}
    </Section>
  );
}

export function Failures({ count }: { count: number }) {
  const list = useList("/runs", { query: { needs: "failure", limit: FIRST_FEW } }, { live: true });
  const forAll = (["retry", "dismiss"] as const).map((verb) => (
    <BulkAction key={verb} verb={verb} choice={{ needs: "failure" }} which="all these failed runs" />
  ));
  return (
    <Section title="Failed runs" list={list} actions={count > 1 && forAll}>
      {(run) => (
        <Line
          key={run.id}
          title={<Link href={`/runs/${run.id}`}>{run.automation}</Link>}
          about={[<Customer key="who" of={run} />, <Time key="at" at={run.finished_at} />]}
          actions={
            <>
              <RunAction verb="retry" runId={run.id} />
              <AtOnce
                label="Dismiss"
                act={() => api.post("/runs/{run_id}/{action}", { path: { run_id: run.id, action: "dismiss" } })}
                done="Dismissed. It is still in the history."
              />
            </>
          }
        >
          <Outcome run={run} />
        </Line>
      )}
    </Section>
  );
}
