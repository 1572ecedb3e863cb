import "./messages.css";
import { Route, Switch } from "wouter";
import { Inbox } from "./Inbox";
import { TemplatePage } from "./TemplatePage";
import { Templates } from "./Templates";

export default function Area() {
  return (
    <Switch>
      <Route path="/templates/new">{() => <TemplatePage />}</Route>
      <Route path="/templates/:id">{({ id }) => <TemplatePage key={id} id={id} />}</Route>
      <Route path="/templates/*?" component={Templates} />
      <Route path="/inbox/sent">{() => <Inbox isReal />}</Route>
      <Route>{() => <Inbox />}</Route>
    </Switch>
  );
}
