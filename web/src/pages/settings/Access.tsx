import { useState } from "react";
import type { Typed } from "../../ui/Ask";
import { Select, Tick } from "../../ui/inputs";
import { words } from "../../ui/values";
import { useLocations } from "./locations";

const ROLES: Record<string, string> = {
  sender: "Can only send events.",
  viewer: "Can read, and change nothing.",
  manager: "Can change records, automations and runs.",
  owner: "Can also manage people, keys, connections and the workspace.",
};

interface Props {
  /** The role. */
  was: string;
  locations?: string[] | null;
  isKey?: boolean;
}

export function AccessInputs({ was, locations, isKey }: Props) {
  const [role, setRole] = useState(was);
  const [isLimited, setLimited] = useState(!!locations);
  const { all, nameOf } = useLocations();
  const ids = [...new Set([...all.map(({ id }) => id), ...(locations ?? [])])];
  const roles = Object.keys(ROLES).filter((each) => isKey || each !== "sender");
  return (
    <>
      <Select
        label="Role"
        name="role"
        value={role}
        hint={ROLES[role]}
        options={roles.map((each) => [each, words(each)])}
        onChange={(event) => setRole(event.target.value)}
      />
      {ids.length > 0 && (
        <Tick label="Only some locations" name="limited" checked={isLimited} onChange={() => setLimited(!isLimited)} />
      )}
      {isLimited && (
        <fieldset className="choices">
          <legend>Locations</legend>
          {ids.map((id) => (
            <Tick key={id} label={nameOf(id)} name="locations" value={id} defaultChecked={locations?.includes(id)} />
          ))}
        </fieldset>
      )}
    </>
  );
}

export function accessIn(typed: Typed, form: FormData) {
  const locations = typed("limited") ? form.getAll("locations").map(String) : null;
  if (locations?.length === 0) throw new Error("Choose at least one location.");
  return { role: typed("role"), locations };
}
