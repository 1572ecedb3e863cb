import { useEffect, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";

// The Navigation API, which TypeScript does not declare yet. By `popstate`, the router has already left the page.
type Navigating = Event & { navigationType: string; destination: { url: string; key: string } };
const { navigation } = window as { navigation?: EventTarget & { traverseTo: (key: string) => void } };

/** While it is rendered, following a link, going back and closing the tab all ask first. */
export function LeaveGuard() {
  const [leave, setLeave] = useState<() => void>();
  const isLeaving = useRef(false);
  useEffect(() => {
    const [{ pathname }, listening] = [location, new AbortController()];
    const options = { capture: true, signal: listening.signal };
    function onClick(event: MouseEvent) {
      const link = (event.target as Element).closest<HTMLAnchorElement>("a[href]");
      const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || link?.target;
      if (!link || opensElsewhere || link.origin !== location.origin || link.pathname === pathname) return;
      event.preventDefault();
      event.stopPropagation();
      setLeave(() => () => navigate(link.href));
    }
    function onBack(event: Event) {
      const { navigationType, destination } = event as Navigating;
      const staysHere = new URL(destination.url).pathname === pathname;
      if (isLeaving.current || navigationType !== "traverse" || !event.cancelable || staysHere) return;
      event.preventDefault();
      setLeave(() => () => navigation?.traverseTo(destination.key));
    }
    addEventListener("click", onClick, options);
    navigation?.addEventListener("navigate", onBack, options);
    addEventListener("beforeunload", (event) => isLeaving.current || event.preventDefault(), options);
    return () => listening.abort();
  }, []);

  if (!leave) return null;
  return (
    <Dialog title="Leave without saving?" onClose={() => setLeave(undefined)}>
      <div className="stack">
        <p>Your changes since the last save will be lost.</p>
        <footer className="row end">
          <Button onClick={() => setLeave(undefined)}>Keep editing</Button>
          <Button
            kind="danger"
            onClick={() => {
              isLeaving.current = true;
              leave();
            }}
          >
            Discard changes
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}
