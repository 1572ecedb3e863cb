import { api, type Schemas } from "../../api/client";
import { useList } from "../../api/hooks";
import { Confirmed } from "../history/Confirmed";
import { Customer } from "../history/Customer";
import { KINDS, type Kind, titleOf, What } from "../upcoming/entries";
import { Line } from "../upcoming/Line";
import { FIRST_FEW, Section } from "./Section";

type Brake = Schemas["BrakeView"];

/** What the engaged brakes on one kind of effect hold. */
export function Held({ kind, brakes }: { kind: Kind; brakes: Brake[] }) {
  const list = useList("/brakes/held", { query: { kind, limit: FIRST_FEW } }, { live: true });
  const count = brakes.reduce((sum, brake) => sum + brake.held, 0);
  const limits = brakes.map(
    ({ limit, per, automation }) => `${limit} per ${per.replace(/^1 /, "")}${automation ? ` for ${automation}` : ""}`,
  );
  return (
    <Section
      title={`A brake holds ${count.toLocaleString()} ${count === 1 ? KINDS[kind].noun : kind}`}
      about={`The limit of ${limits.join(", and of ")} was reached.`}
      list={list}
      actions={
        count > 1 && (
          <Verdicts
            suffix=" all"
            which={`All ${kind} that are held`}
            choices={brakes.map(({ automation }) => ({ kind, automation }))}
          />
        )
      }
    >
      {(entry) => (
        <Line
          key={entry.id}
          title={<What entry={entry} />}
          about={[<Customer key="who" of={entry} />, entry.to, entry.automation]}
          actions={<Verdicts which={titleOf(entry)} choices={[{ ids: [entry.id] }]} />}
        />
      )}
    </Section>
  );
}

function Verdicts({
  which,
  choices,
  suffix = "",
}: {
  which: string;
  choices: Schemas["HeldChoice"][];
  suffix?: string;
}) {
  const decide = (action: "release" | "discard") => async () => {
    let count = 0;
    for (const body of choices) count += (await api.post("/brakes/held/{action}", { path: { action }, body })).count;
    return count;
  };
  return (
    <>
      <Confirmed
        label={`Release${suffix}`}
        title={`Release${suffix}?`}
        act={decide("release")}
        done={(count) => `Released ${count}.`}
      >
        <strong>{which}</strong>
        <p>What is released goes ahead at once, unless the customer has paid or opted out meanwhile.</p>
      </Confirmed>
      <Confirmed
        label={`Discard${suffix}`}
        title={`Discard${suffix}?`}
        danger
        act={decide("discard")}
        done={(count) => `Discarded ${count}.`}
      >
        <strong>{which}</strong>
        <p>The step is skipped and the run goes on, so later messages are still sent. To end a run, halt it.</p>
      </Confirmed>
    </>
  );
}
