import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Loaded } from "./Page";

interface Layout<Row> {
  label: string;
  /** By heading. A heading that begins with "_" is not shown, as for a column of buttons. */
  columns: Record<string, (row: Row) => ReactNode>;
  rowKey: (row: Row, index: number) => string | number;
  empty: ReactNode;
}

/** On a phone each row becomes a card. */
export function Table<Row>({ rows, label, columns, rowKey, empty }: Layout<Row> & { rows: Row[] }) {
  if (!rows.length) return empty;
  const entries = Object.entries(columns);
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {entries.map(([heading]) => (
            <th key={heading} scope="col">
              {heading.startsWith("_") ? <span className="unseen">{heading.slice(1)}</span> : heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={rowKey(row, index)}>
            {entries.map(([heading, cell]) => (
              <td key={heading} data-heading={heading.startsWith("_") ? undefined : heading}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function PagedTable<Row>({ list, ...layout }: Layout<Row> & { list: UseInfiniteQueryResult<Row[]> }) {
  return (
    <>
      <Loaded query={list}>{(rows) => <Table rows={rows} {...layout} />}</Loaded>
      {list.hasNextPage && (
        <Button className="more" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show more
        </Button>
      )}
    </>
  );
}
