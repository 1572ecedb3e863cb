import { ArrowUp, ChevronRight, KeyRound, Sparkles, Square, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useGet } from "../api/hooks";
import { useCan } from "../shell/me";
import { Button } from "../ui/Button";
import { Empty, Loaded, Notice } from "../ui/Page";
import "./assistant.css";
import type { Assistant } from "./useAssistant";

export function AssistantPanel({ assistant, isNew }: { assistant: Assistant; isNew: boolean }) {
  const state = useGet("/assistant");
  return (
    <section className="card assistant" aria-label="Assistant">
      <header className="row spread">
        <h2>
          <Sparkles aria-hidden /> Assistant
        </h2>
        <Button kind="ghost" icon={X} aria-label="Close the assistant" onClick={() => assistant.setOpen(false)} />
      </header>
      <Loaded query={state}>
        {({ connection }) => (connection ? <Conversation assistant={assistant} isNew={isNew} /> : <NoKey />)}
      </Loaded>
    </section>
  );
}

/** In another tab, so that the draft stays open. */
const ToConnections = () => (
  <a className="button" href="/app/connections" target="_blank" rel="noopener">
    Open Connections
  </a>
);

function NoKey() {
  return (
    <Empty icon={KeyRound} title="The assistant needs an Anthropic API key">
      <p>
        {useCan("administer") ? "Add" : "Ask an owner to add"} an Anthropic connection. The assistant then uses your
        workspace’s own key.
      </p>
      <ToConnections />
    </Empty>
  );
}

function Conversation({ assistant, isNew }: { assistant: Assistant; isNew: boolean }) {
  const { entries, failure, isWorking } = assistant;
  const [text, setText] = useState("");
  const [log, input] = [useRef<HTMLDivElement>(null), useRef<HTMLTextAreaElement>(null)];
  useEffect(() => input.current?.focus(), [input]);
  useEffect(() => {
    if (entries.length) log.current?.scrollTo(0, log.current.scrollHeight);
  }, [entries, log]);

  function submit() {
    if (isWorking || !text.trim()) return;
    void assistant.ask(text.trim());
    setText("");
  }

  return (
    <div className="stack">
      {entries.length ? (
        <div
          ref={log}
          className="assistant-log"
          role="log"
          aria-label="Conversation"
          aria-busy={isWorking}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
          tabIndex={0}
        >
          {entries.map(({ kind, text }, number) => (
            <p key={number} className="pre" data-kind={kind}>
              {kind === "doing" && <ChevronRight aria-hidden />}
              {text}
            </p>
          ))}
          {isWorking && <p data-kind="working">Working…</p>}
        </div>
      ) : (
        <p className="quiet">
          {isNew
            ? "Say what should happen, and when. For example: “When a payment fails, wait three days, and email the customer if the invoice is still unpaid.”"
            : "Ask for a change, or ask why a run went as it did."}
        </p>
      )}
      {failure && (
        <>
          <Notice tone="bad">{failure}</Notice>
          <div className="row">
            <Button onClick={assistant.retry}>Try again</Button>
            {failure.includes("under Connections") && <ToConnections />}
          </div>
        </>
      )}
      <div className="assistant-ask">
        <textarea
          ref={input}
          rows={2}
          maxLength={20_000}
          aria-label="Message to the assistant"
          placeholder={isNew ? "Describe the automation" : "Describe a change"}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            submit();
          }}
        />
        {isWorking ? (
          <Button icon={Square} aria-label="Stop" onClick={assistant.stop} />
        ) : (
          <Button kind="primary" icon={ArrowUp} aria-label="Send" onClick={submit} />
        )}
      </div>
      <small className="quiet">
        The draft, and any runs that it reads, go to Anthropic. Only you can save or activate.
      </small>
    </div>
  );
}
