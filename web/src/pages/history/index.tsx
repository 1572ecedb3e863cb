import { Route, Switch } from "wouter";
import { useGet } from "../../api/hooks";
import { Page } from "../../ui/Page";
import { Events } from "./Events";
import { Runs } from "./Runs";
import { RunView } from "./RunView";

export default function Area() {
  return (
    <Switch>
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} runId={id} />}</Route>
      <Route path="/events" component={Events} />
      <Route component={Runs} />
    </Switch>
  );
}

function RunPage({ runId }: { runId: string }) {
  const run = useGet("/runs/{run_id}", { path: { run_id: runId } }).data;
  return (
    <Page wide title={run ? `Run of ${run.automation}` : "Run"} parent={["History", "/runs"]}>
      <RunView runId={runId} />
    </Page>
  );
}
