import { LayoutTemplate, Plus } from "lucide-react";
import { Link, useLocation } from "wouter";
import { api, type Schemas } from "../../api/client";
import { useAction, useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Button } from "../../ui/Button";
import { Empty, Page } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Badge, Time } from "../../ui/values";

export type Template = Schemas["TemplateView"];

export function Standing({ of }: { of: Template }) {
  if (of.status === "draft") return <Badge>Draft</Badge>;
  return of.has_unpublished_versions ? (
    <Badge tone="warn">Unpublished changes</Badge>
  ) : (
    <Badge tone="good">Published</Badge>
  );
}

export function Templates() {
  const canChange = useCan("manage_automations");
  return (
    <Page
      title="Templates"
      about="Emails that any automation can send."
      actions={
        canChange && (
          <Link className="button primary" href="/templates/new">
            <Plus aria-hidden />
            New template
          </Link>
        )
      }
    >
      <PagedTable
        label="Templates"
        list={useList("/templates")}
        rowKey={(template) => template.id}
        columns={{
          Name: (template) => <Link href={`/templates/${template.id}`}>{template.name}</Link>,
          Subject: (template) => template.subject,
          Status: (template) => <Standing of={template} />,
          Changed: (template) => <Time at={template.updated_at} />,
          _Actions: (template) => canChange && <Actions template={template} />,
        }}
        empty={
          <Empty icon={LayoutTemplate} title="No templates yet">
            Write an email once, and use it in many automations.
          </Empty>
        }
      />
    </Page>
  );
}

function Actions({ template }: { template: Template }) {
  const [, go] = useLocation();
  const path = { template: template.id };
  const duplicate = useAction(() => api.post("/templates/{template}/duplicate", { path }), {
    after: (copy) => go(`/templates/${copy.id}`),
  });
  return (
    <div className="row">
      <Button kind="ghost" busy={duplicate.isPending} onClick={() => duplicate.mutate()}>
        Duplicate
      </Button>
      <Ask
        label="Delete"
        title={`Delete ${template.name}?`}
        kind="ghost"
        danger
        act={() => api.delete("/templates/{template}", { path })}
      >
        <p>Steps that send this template fail from then on. This cannot be undone.</p>
      </Ask>
    </div>
  );
}
