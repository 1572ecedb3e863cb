import { X } from "lucide-react";
import { useSyncExternalStore } from "react";
import { Button } from "./Button";

const SHOWN_MS = 5000;

let shown: { text: string; tone: "good" | "bad" } | null = null;
const listeners = new Set<() => void>();

function show(next: typeof shown) {
  shown = next;
  for (const listener of listeners) listener();
}

/** An error stays until it is dismissed. */
export function toast(text: string, tone: "good" | "bad" = "good") {
  const own = { text, tone };
  show(own);
  if (tone === "good") setTimeout(() => shown === own && show(null), SHOWN_MS);
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function Toasts() {
  const current = useSyncExternalStore(subscribe, () => shown);
  return (
    <div role="status" className="toasts">
      {current && (
        <div className={`toast ${current.tone}`}>
          <span className="pre">{current.text}</span>
          <Button kind="ghost" icon={X} aria-label="Dismiss" onClick={() => show(null)} />
        </div>
      )}
    </div>
  );
}
