import type { Schemas } from "../../../api/client";
import { Notice } from "../../../ui/Page";
import { Table } from "../../../ui/Table";
import type { Report } from "./requests";

export const Rejections = ({ rows }: { rows: Schemas["RejectedRow"][] }) => (
  <Table
    label="Rejected rows"
    rows={rows}
    rowKey={(_, index) => index}
    columns={{
      Line: (row) => row.line,
      Column: (row) => row.column,
      Value: (row) => row.value,
      "Why it is rejected": (row) => row.cause,
    }}
    empty={null}
  />
);

export function Outcome({ report }: { report: Report }) {
  const { created, changed, unchanged, rejected = 0, opt_outs_kept, rejections = [] } = report;
  const counts = Object.entries({ added: created, changed, unchanged, rejected });
  return (
    <>
      <div role="status">
        <Notice tone={rejected ? "warn" : "good"}>
          {counts.map(([name, count]) => `${(count ?? 0).toLocaleString()} ${name}`).join(", ")}.
          {!!opt_outs_kept && ` Earlier opt-outs that were kept: ${opt_outs_kept}.`}
          {rejected > 0 && " Mend the rejected rows and import the file again."}
          {rejected > rejections.length && ` The first ${rejections.length.toLocaleString()} are listed.`}
        </Notice>
      </div>
      <Rejections rows={rejections} />
    </>
  );
}
