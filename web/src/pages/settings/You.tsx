import { api } from "../../api/client";
import { useMe } from "../../shell/me";
import { Ask } from "../../ui/Ask";
import { Input } from "../../ui/inputs";
import { Card } from "../../ui/Page";
import { Facts, words } from "../../ui/values";
import { useLocations } from "./locations";

export function You() {
  const me = useMe().data;
  const { namesOf } = useLocations();
  const change = (
    <Ask
      label="Change password"
      done="Your password is changed."
      act={(_, form) => {
        if (form.get("new") !== form.get("again")) throw new Error("The two new passwords differ.");
        return api.post("/me/password", { body: { current: form.get("current"), new: form.get("new") } });
      }}
    >
      <Input label="Current password" name="current" type="password" autoComplete="current-password" required />
      <Input
        label="New password"
        name="new"
        type="password"
        autoComplete="new-password"
        required
        hint="At least 12 characters."
      />
      <Input label="New password again" name="again" type="password" autoComplete="new-password" required />
      <p className="quiet">This signs you out of every other browser.</p>
    </Ask>
  );
  return (
    <Card title="Your account" actions={change}>
      {me && <Facts of={{ Name: me.name, Email: me.email, Role: words(me.role), Locations: namesOf(me.locations) }} />}
    </Card>
  );
}
