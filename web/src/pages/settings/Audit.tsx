import { ScrollText } from "lucide-react";
import { useList } from "../../api/hooks";
import { useParam } from "../../ui/address";
import { Input } from "../../ui/inputs";
import { Empty } from "../../ui/Page";
import { PagedTable } from "../../ui/Table";
import { Time, words } from "../../ui/values";
import { Section } from "./Section";

function instant(day: string, time: string) {
  const moment = new Date(`${day}T${time}`);
  return day && !Number.isNaN(moment.getTime()) ? moment.toISOString() : undefined;
}

export function Audit() {
  const [actor, setActor] = useParam("actor");
  const [target, setTarget] = useParam("target");
  const [since, setSince] = useParam("since");
  const [until, setUntil] = useParam("until");
  const query = { actor, target, since: instant(since, "00:00"), until: instant(until, "23:59:59.999") };
  return (
    <Section title="Audit log" about="Every change and sign-in, newest first.">
      <div className="row filters">
        <Input label="Who" placeholder="Full name" value={actor} onChange={(event) => setActor(event.target.value)} />
        <Input
          label="On"
          placeholder="Exact name or ID"
          value={target}
          onChange={(event) => setTarget(event.target.value)}
        />
        <Input label="From" type="date" value={since} onChange={(event) => setSince(event.target.value)} />
        <Input label="To" type="date" value={until} onChange={(event) => setUntil(event.target.value)} />
      </div>
      <PagedTable
        label="Audit log"
        list={useList("/audit", { query })}
        rowKey={(entry) => entry.id}
        empty={
          <Empty icon={ScrollText} title="No entries">
            {(actor || target) && "Names must be typed in full."}
          </Empty>
        }
        columns={{
          When: (entry) => <Time at={entry.at} />,
          Who: (entry) => entry.actor + (entry.via ? ` (through ${entry.via})` : ""),
          What: (entry) => words(entry.operation.replace(/^(upsert|put)_/, "save_")),
          On: (entry) => (
            <span className="quiet">
              {Object.entries(entry.targets)
                .map(([name, value]) => `${words(name)}: ${value}`)
                .join(" · ")}
            </span>
          ),
        }}
      />
    </Section>
  );
}
