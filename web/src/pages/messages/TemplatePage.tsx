import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useLocation } from "wouter";
import { api } from "../../api/client";
import { queries, useAction, useGet } from "../../api/hooks";
import { toJson } from "../../api/json";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Input } from "../../ui/inputs";
import { MailFrame } from "../../ui/MailFrame";
import { Card, Loaded, Notice, Page } from "../../ui/Page";
import { useSettled } from "../../ui/useSettled";
import { Standing, type Template } from "./Templates";
import { declared, type Variable, Variables } from "./Variables";

const PARTS = ["name", "alias", "from", "reply_to", "subject", "html", "text"] as const;
const FIRST = { html: '<p>Hi {{{FIRST_NAME|there}}},</p>\n\n<p><a href="{{{UNSUBSCRIBE_URL}}}">Unsubscribe</a></p>' };

type Part = (typeof PARTS)[number];
type Draft = Partial<Record<Part, string | null>> & { variables?: Variable[] };

const bodyOf = (draft: Draft) => ({
  ...Object.fromEntries(PARTS.map((part) => [part, draft[part] || null])),
  variables: (draft.variables ?? []).filter(({ key }) => key).map(declared),
});

export function TemplatePage({ id }: { id?: string }) {
  const stored = useGet("/templates/{template}", { path: { template: id ?? "" } }, { enabled: !!id });
  return id ? <Loaded query={stored}>{(template) => <Editor stored={template} />}</Loaded> : <Editor />;
}

function Editor({ stored }: { stored?: Template }) {
  const canChange = useCan("manage_automations");
  const [, go] = useLocation();
  const [edits, setEdits] = useState<Draft>({});
  const draft: Draft = { ...(stored ?? FIRST), ...edits };
  const isEdited = Object.keys(edits).length > 0;
  useEffect(() => {
    const warn = (event: Event) => isEdited && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isEdited]);

  async function store() {
    const body = bodyOf(draft);
    const saved = await (stored
      ? api.patch("/templates/{template}", { path: { template: stored.id }, body })
      : api.post("/templates", { body }));
    queries.setQueryData(["/templates/{template}", { path: { template: saved.id } }], saved);
    setEdits((now) => (now === edits ? {} : now));
    return saved;
  }
  const after = (saved: Template) => go(`/templates/${saved.id}`, { replace: true });
  const save = useAction(store, { quiet: true, done: "The draft is saved.", after });
  const bound = (part: Part) => ({
    value: draft[part] ?? "",
    readOnly: !canChange,
    onChange: (event: { target: { value: string } }) => setEdits({ ...edits, [part]: event.target.value }),
  });
  const actions = (
    <>
      <Button busy={save.isPending} onClick={() => save.mutate()}>
        Save draft
      </Button>
      <Ask
        label="Publish"
        title="Publish this template?"
        kind="primary"
        done="Published."
        act={async () => api.post("/templates/{template}/publish", { path: { template: (await store()).id } })}
        after={after}
      >
        <p>Automations that use it send this version from now on.</p>
      </Ask>
    </>
  );
  return (
    <Page
      title={stored?.name ?? "New template"}
      parent={["Templates", "/templates"]}
      about={isEdited ? "Not saved yet" : stored && <Standing of={stored} />}
      actions={canChange && actions}
    >
      {save.error && <Notice tone="bad">{save.error.message}</Notice>}
      <div className="template">
        <Card>
          <div className="two-up">
            <Input label="Name" {...bound("name")} />
            <Input label="Short name" placeholder="By which steps choose it" {...bound("alias")} />
            <Input label="From" placeholder="Acme <hello@example.com>" {...bound("from")} />
            <Input label="Reply to" {...bound("reply_to")} />
          </div>
          <Input label="Subject" {...bound("subject")} />
          <Field label="HTML" hint="{{{FIRST_NAME|there}}} gives the first name, or else “there”.">
            <textarea className="markup" spellCheck={false} {...bound("html")} />
          </Field>
          <Field label="Plain text" hint="Left blank, it is made from the HTML.">
            <textarea {...bound("text")} />
          </Field>
          <Variables
            value={draft.variables ?? []}
            readOnly={!canChange}
            onChange={(variables) => setEdits({ ...edits, variables })}
          />
        </Card>
        <Card title="Preview">
          {canChange ? <Sample draft={draft} /> : <MailFrame html={draft.html} text={draft.text} />}
        </Card>
      </div>
    </Page>
  );
}

function Sample({ draft: { subject, html, text, variables } }: { draft: Draft }) {
  const body = useSettled(toJson(bodyOf({ subject, html, text, variables })));
  const sample = useQuery({
    queryKey: ["/templates/preview", body],
    queryFn: ({ signal }) => api.post("/templates/preview", { body, signal }),
    placeholderData: keepPreviousData,
    staleTime: "static",
  });
  return (
    <Loaded query={sample}>
      {(filled) => (
        <>
          <strong>{filled.subject ?? "No subject yet"}</strong>
          <MailFrame html={filled.html} text={filled.text} />
          <small className="quiet">As a made-up recipient, Ana Ruiz, would get it.</small>
        </>
      )}
    </Loaded>
  );
}
