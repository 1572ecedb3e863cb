import { History } from "lucide-react";
import { Link } from "wouter";
import { useGet, useList } from "../../api/hooks";
import { Prose } from "../../forms/Prose";
import { useParam } from "../../ui/address";
import { Button } from "../../ui/Button";
import { Card, Empty, Loaded } from "../../ui/Page";
import { words } from "../../ui/values";

const TONES: Record<string, string> = {
  started: "good",
  message: "good",
  waiting: "info",
  held: "warn",
  skipped: "warn",
  outcome_unknown: "warn",
  failed: "bad",
  rejected: "bad",
};

export function Timeline({ id }: { id: string }) {
  const [automation, setAutomation] = useParam("automation");
  const list = useList("/why", { query: { customer: id, automation } });
  const known = useGet("/automations", { query: { limit: 200 } }).data?.data.map(({ name }) => name) ?? [];
  const names = new Set([...known, ...(list.data ?? []).map((entry) => entry.automation), automation]);
  const filter = (
    <select aria-label="Automation" value={automation} onChange={(event) => setAutomation(event.target.value)}>
      <option value="">All automations</option>
      {[...names].map((name) => name && <option key={name}>{name}</option>)}
    </select>
  );
  return (
    <Card title="What happened, and why" actions={filter}>
      <Loaded query={list}>
        {(entries) =>
          entries.length ? (
            <ol className="why" aria-label="Timeline">
              {/* A run comes whole, on the page where it began, so pages overlap in time. */}
              {[...entries.entries()]
                .sort(([, a], [, b]) => Date.parse(b.at) - Date.parse(a.at))
                .map(([key, entry]) => (
                  <li key={key} className={TONES[entry.kind]}>
                    <div>
                      <Prose
                        text={
                          entry.run_id
                            ? entry.sentence.replace(`started ${entry.run_id}`, "started a run")
                            : entry.sentence
                        }
                      />
                    </div>
                    <small className="quiet">
                      {[
                        entry.local_time,
                        entry.about,
                        entry.automation,
                        entry.step && words(entry.step.replace("[]", "")),
                      ]
                        .filter(Boolean)
                        .join(" · ")}
                      {entry.run_id && (
                        <>
                          {" · "}
                          <Link href={`/runs/${entry.run_id}`}>See the run</Link>
                        </>
                      )}
                    </small>
                  </li>
                ))}
            </ol>
          ) : (
            <Empty icon={History} title={list.hasNextPage ? "Nothing recent" : "Nothing has happened yet"}>
              Each event, message and decision about this customer is explained here.
            </Empty>
          )
        }
      </Loaded>
      {list.hasNextPage && (
        <Button className="more" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show earlier
        </Button>
      )}
    </Card>
  );
}
