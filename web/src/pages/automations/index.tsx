import { Redirect, Route, Switch } from "wouter";
import { AutomationPage } from "./AutomationPage";
import { Dashboard } from "./Dashboard";
import { RecipesPage } from "./Recipes";
import { Welcome } from "./Welcome";
import "./automations.css";

export default function Area() {
  return (
    <Switch>
      <Route path="/welcome" component={Welcome} />
      <Route path="/recipes" component={RecipesPage} />
      <Route path="/automations" component={Dashboard} />
      <Route path="/automations/:name/:tab?">
        {({ name, tab }) => <AutomationPage key={name} name={name} tab={tab} />}
      </Route>
      <Redirect to="/automations" replace />
    </Switch>
  );
}
