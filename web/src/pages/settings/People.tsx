import { UserPlus } from "lucide-react";
import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { Ask } from "../../ui/Ask";
import { Copyable, Input } from "../../ui/inputs";
import { PagedTable } from "../../ui/Table";
import { Status, Time, words } from "../../ui/values";
import { AccessInputs, accessIn } from "./Access";
import { useLocations } from "./locations";
import { Section } from "./Section";

export function People() {
  const { namesOf } = useLocations();
  const invite = (
    <Ask
      label="Invite"
      title="Invite a person"
      submit="Create link"
      kind="primary"
      icon={UserPlus}
      act={(typed, form) => api.post("/people", { body: { email: typed("email"), ...accessIn(typed, form) } })}
      reveal={showLink}
    >
      <Input label="Email" name="email" type="email" required />
      <AccessInputs was="viewer" />
    </Ask>
  );
  return (
    <Section title="People" about="Who can sign in to this workspace." action={invite}>
      <PagedTable
        label="People"
        list={useList("/people")}
        rowKey={(person) => person.id}
        empty={null}
        columns={{
          Name: (person) => person.name && <strong>{person.name}</strong>,
          Email: (person) => person.email,
          Role: (person) => words(person.role),
          Locations: (person) => namesOf(person.locations),
          Status: (person) => <Status is={person.status} />,
          _Actions: (person) => <Actions person={person} />,
        }}
      />
    </Section>
  );
}

function showLink({ person, link, expires_at }: Schemas["PersonLink"]) {
  return (
    <>
      <p>
        Send this link to {person.email} yourself. It works once, until <Time at={expires_at} />, and is not shown
        again.
      </p>
      <Copyable label="Link" value={link} />
    </>
  );
}

function Actions({ person }: { person: Schemas["PersonView"] }) {
  const [path, name] = [{ person: person.id }, person.name ?? person.email];
  return (
    <div className="row">
      <Ask
        label="Change"
        title={`Change what ${name} may do`}
        submit="Save"
        kind="ghost"
        act={(typed, form) => api.patch("/people/{person}", { path, body: accessIn(typed, form) })}
      >
        <AccessInputs was={person.role} locations={person.locations} />
      </Ask>
      <Ask
        label="New link"
        title={`New link for ${name}`}
        submit="Create link"
        kind="ghost"
        act={() => api.post("/people/{person}/link", { path })}
        reveal={showLink}
      >
        <p>With it they set a new password. Earlier links stop working.</p>
      </Ask>
      <Ask
        label="Remove"
        title={`Remove ${name}?`}
        kind="ghost"
        danger
        act={() => api.delete("/people/{person}", { path })}
      >
        <p>They are signed out at once. Keys and invitations that they made stay, so review those.</p>
      </Ask>
    </div>
  );
}
