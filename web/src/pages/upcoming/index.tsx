import { Route, Switch } from "wouter";
import { useMe } from "../../shell/me";
import { Page } from "../../ui/Page";
import { Brakes } from "./Brakes";
import { Schedule } from "./Schedule";

const TABS: [string, string][] = [
  ["By day", "/upcoming"],
  ["Brakes", "/upcoming/brakes"],
];

export default function Area() {
  const isLimited = Boolean(useMe().data?.locations);
  return (
    <Page title="Upcoming" about="What is about to be sent, charged or cancelled." tabs={isLimited ? undefined : TABS}>
      <Switch>
        <Route path="/upcoming/brakes" component={Brakes} />
        <Route component={Schedule} />
      </Switch>
    </Page>
  );
}
