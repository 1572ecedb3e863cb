import { useState } from "react";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import { useCan, useMe } from "../../shell/me";
import { useQueryValues } from "../../ui/address";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { ZoneSelect } from "../../ui/inputs";
import { Card, Notice, Page } from "../../ui/Page";
import { NewAutomation } from "./Dashboard";
import { Recipes } from "./Recipes";

export function Welcome() {
  const [values, change] = useQueryValues();
  const canAdminister = useCan("administer");
  const stages = [...(canAdminister ? ["Where you are"] : []), "Pick a recipe", "Try it and turn it on"];
  const isPlacing = canAdminister && !values.has("placed");
  const current = isPlacing ? 0 : stages.length - (values.has("recipe") ? 1 : 2);
  return (
    <Page
      title="Welcome to Ensue"
      about="Have your first automation running in a minute or two."
      actions={<NewAutomation />}
    >
      <ol className="stages">
        {stages.map((stage, number) => (
          <li key={stage} aria-current={number === current ? "step" : undefined}>
            {stage}
          </li>
        ))}
      </ol>
      {isPlacing ? <Place onDone={() => change({ placed: "yes" })} /> : <Recipes />}
    </Page>
  );
}

function Place({ onDone }: { onDone: () => void }) {
  const workspace = useMe().data?.workspace;
  // A workspace starts in UTC with no country. Anything else was chosen.
  const isChosen = workspace && (workspace.timezone !== "UTC" || workspace.phone_country);
  const zone = isChosen ? workspace.timezone : Intl.DateTimeFormat().resolvedOptions().timeZone;
  const country = isChosen ? workspace.phone_country : new Intl.Locale(navigator.language.split("@")[0] ?? "en").region;
  const [countries] = useState(listCountries);
  const save = useAction(
    (form: FormData) =>
      api.patch("/workspace", { body: { timezone: form.get("timezone"), phone_country: form.get("country") || null } }),
    { after: onDone, quiet: true },
  );
  return (
    <Card title="Where is your business?">
      <form
        className="stack place"
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate(new FormData(event.currentTarget));
        }}
      >
        <ZoneSelect was={zone} hint="Due dates and sending hours go by it, unless a customer has their own." />
        <Field label="Phone country" hint="For phone numbers that are written without a country code.">
          <select name="country" defaultValue={country ?? ""}>
            <option value="">None</option>
            {countries.map(([code, name]) => (
              <option key={code} value={code}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        {save.error && <Notice tone="bad">{save.error.message}</Notice>}
        <div>
          <Button type="submit" kind="primary" busy={save.isPending}>
            Continue
          </Button>
        </div>
      </form>
    </Card>
  );
}

// Regions that browsers name, and that have no phone numbers of their own.
const NO_PHONES = "AQ BV CP CQ DG EA EU EZ GS HM IC PN QO TF UM UN XA XB ZZ".split(" ");

/** Browsers can name a region but not list them, so each pair of letters is asked about. */
function listCountries(): [string, string][] {
  const names = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  return letters
    .flatMap((first) => letters.map((second) => first + second))
    .filter((code) => names.of(code) && !NO_PHONES.includes(code) && new Intl.Locale(`und-${code}`).region === code)
    .map((code): [string, string] => [code, names.of(code) ?? code])
    .sort((one, other) => one[1].localeCompare(other[1]));
}
