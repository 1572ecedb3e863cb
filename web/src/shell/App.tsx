import { Component, type ComponentType, lazy, type ReactNode, Suspense, useEffect, useRef } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { ApiError } from "../api/client";
import { Empty, Loaded, Loading, Notice, Page } from "../ui/Page";
import { Toasts } from "../ui/Toasts";
import { useMe } from "./me";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

// Each area is loaded when it is first opened, and has its own routes under these addresses.
const AREAS: [RegExp, ComponentType][] = [
  [/^\/automations\/[^/]+\/edit$/, lazy(() => import("../pages/editor"))],
  [/^\/(automations|recipes|welcome)\b/, lazy(() => import("../pages/automations"))],
  [/^\/(runs|events)\b/, lazy(() => import("../pages/history"))],
  [/^\/attention\b/, lazy(() => import("../pages/attention"))],
  [/^\/upcoming\b/, lazy(() => import("../pages/upcoming"))],
  [/^\/(contacts|accounts)\b/, lazy(() => import("../pages/customers"))],
  [/^\/records\b/, lazy(() => import("../pages/records"))],
  [/^\/(templates|inbox)\b/, lazy(() => import("../pages/messages"))],
  [/^\/connections\b/, lazy(() => import("../pages/connections"))],
  [/^\/settings\b/, lazy(() => import("../pages/settings"))],
];

export function App() {
  const me = useMe();
  if (me.error instanceof ApiError && me.error.status === 401) return <SignIn />;
  return <Loaded query={me}>{() => <Shell />}</Loaded>;
}

function Shell() {
  const [here] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownBefore = useRef(here);
  useEffect(() => {
    if (shownBefore.current !== here) main.current?.focus();
    shownBefore.current = here;
  }, [here]);
  return (
    <div className="shell">
      <a className="button skip" href="#main">
        Skip to the page
      </a>
      <Sidebar />
      <main id="main" ref={main} tabIndex={-1}>
        <Fallback key={here.split("/")[1]}>
          <Suspense fallback={<Loading />}>
            <Switch>
              <Route path="/">
                <Redirect to="/automations" replace />
              </Route>
              {AREAS.map(([path, Area]) => (
                <Route key={path.source} path={path}>
                  <Area />
                </Route>
              ))}
              <Page title="Not found">
                <Empty title="There is no such page">
                  <Link href="/">Go to your automations</Link>
                </Empty>
              </Page>
            </Switch>
          </Suspense>
        </Fallback>
      </main>
      <Toasts />
    </div>
  );
}

class Fallback extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page could not be shown">
        <Notice tone="bad">{this.state.error.message}. Reload it to try again.</Notice>
      </Page>
    );
  }
}
