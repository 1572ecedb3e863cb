import { MapPin } from "lucide-react";
import { api } from "../../api/client";
import { useGet, useList } from "../../api/hooks";
import { useCan, useMe } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Input, ZoneSelect } from "../../ui/inputs";
import { Empty, Loaded } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { refuseTaken } from "../records/stored";
import type { Location } from "./locations";
import { Section } from "./Section";
import { SettingsForm } from "./SettingsForm";

export function Workspace() {
  const isOwner = useCan("administer");
  const isLimited = !!useMe().data?.locations;
  const canEdit = useCan("edit_records") && !isLimited;
  return (
    <>
      <Loaded query={useGet("/workspace")}>
        {(workspace) => (
          <SettingsForm
            title="Workspace"
            about="The time zone holds for customers who have none of their own. Changing it moves their deadlines."
            canChange={isOwner}
            save={(typed) =>
              api.patch("/workspace", {
                body: {
                  name: typed("name"),
                  timezone: typed("timezone"),
                  phone_country: typed("country")?.toUpperCase() ?? null,
                },
              })
            }
          >
            <div className="two-up">
              <Input label="Name" name="name" was={workspace.name} required />
              <ZoneSelect was={workspace.timezone} />
              <Input
                label="Phone country"
                name="country"
                was={workspace.phone_country}
                maxLength={2}
                hint="Such as US or GB, for numbers with no country code."
              />
            </div>
          </SettingsForm>
        )}
      </Loaded>
      <Section
        title="Locations"
        about="Branches of your business. People and automations can be limited to some of them."
        action={canEdit && <EditLocation />}
      >
        <PagedTable
          label="Locations"
          list={useList("/locations")}
          rowKey={(row) => String(row.id)}
          columns={{
            Name: (row) => <strong>{String(row.name ?? row.id)}</strong>,
            "Short name": (row) => String(row.id),
            "Time zone": (row) => String(row.timezone ?? "The workspace's"),
            _Actions: (row) =>
              canEdit && (
                <div className="row">
                  <EditLocation was={row as unknown as Location} />
                </div>
              ),
          }}
          empty={
            <Empty icon={MapPin} title="No locations">
              A business with one site needs none.
            </Empty>
          }
        />
      </Section>
    </>
  );
}

function EditLocation({ was }: { was?: Location }) {
  return (
    <Ask
      label={was ? "Edit" : "Add location"}
      kind={was ? "ghost" : "plain"}
      submit="Save"
      act={async (typed) => {
        const id = was?.id ?? typed("id") ?? "";
        if (!was) await refuseTaken("location", id);
        const body = { name: typed("name"), timezone: typed("timezone") };
        return api.put("/locations/{location_id}", { path: { location_id: id }, body });
      }}
    >
      <Input label="Name" name="name" was={was?.name} required />
      {!was && <Input label="Short name" name="id" required hint="Such as north. It cannot be changed later." />}
      <ZoneSelect was={was?.timezone} blank="The workspace's" />
    </Ask>
  );
}
