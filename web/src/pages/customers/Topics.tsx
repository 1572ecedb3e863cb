import { Plus, Tags } from "lucide-react";
import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { useCan } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Input, Tick } from "../../ui/inputs";
import { Empty } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { AudiencePage } from "./AudiencePage";

export function Topics() {
  const canEdit = useCan("edit_records");
  return (
    <AudiencePage about="A topic is a kind of mail that people can take or leave." actions={canEdit && <Edit />}>
      <PagedTable
        label="Topics"
        list={useList("/topics")}
        rowKey={(topic) => topic.id}
        columns={{
          Topic: (topic) => <strong>{topic.name}</strong>,
          Description: (topic) => topic.description,
          "Sent to": (topic) => (topic.default_subscription === "opt_in" ? "All who have not left" : "Those who join"),
          "Listed for": (topic) => (topic.visibility === "public" ? "Everyone" : "Those who get it"),
          _Actions: (topic) =>
            canEdit && (
              <div className="row">
                <Edit was={topic} />
                <Ask
                  label="Delete"
                  title={`Delete ${topic.name}?`}
                  kind="ghost"
                  danger
                  act={() => api.delete("/topics/{topic}", { path: { topic: topic.id } })}
                >
                  <p>Steps that send under it fail. People's choices come back if you add it again under this name.</p>
                </Ask>
              </div>
            ),
        }}
        empty={
          <Empty icon={Tags} title="No topics yet">
            With topics, people can leave one kind of mail and keep the rest.
          </Empty>
        }
      />
    </AudiencePage>
  );
}

function Edit({ was }: { was?: Schemas["TopicView"] }) {
  return (
    <Ask
      label={was ? "Edit" : "Add topic"}
      submit="Save"
      kind={was ? "ghost" : "primary"}
      icon={was ? undefined : Plus}
      act={(typed) => {
        const body = {
          name: typed("name"),
          description: typed("description") ?? "",
          visibility: typed("public") ? "public" : "private",
        };
        if (was) return api.patch("/topics/{topic}", { path: { topic: was.id }, body });
        return api.post("/topics", { body: { ...body, default_subscription: typed("all") ? "opt_in" : "opt_out" } });
      }}
    >
      <Input label="Name" name="name" was={was?.name} required />
      <Input label="Description" name="description" was={was?.description} />
      <Tick
        label="List it on everyone's preference page"
        name="public"
        defaultChecked={was?.visibility !== "private"}
      />
      {!was && <Tick label="Everyone gets it until they leave (cannot be changed later)" name="all" defaultChecked />}
    </Ask>
  );
}
