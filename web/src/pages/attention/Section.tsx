import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "../../ui/Button";
import { Card, Loaded } from "../../ui/Page";

export const FIRST_FEW = 10;

interface Props<Row> {
  title: string;
  about?: string;
  actions?: ReactNode;
  list: UseInfiniteQueryResult<Row[]>;
  children: (row: Row) => ReactNode;
}

export function Section<Row>({ title, about, actions, list, children }: Props<Row>) {
  return (
    <Card title={title} actions={actions}>
      {about && <p className="quiet">{about}</p>}
      <Loaded query={list}>{(rows) => <ul className="lines">{rows.map(children)}</ul>}</Loaded>
      {list.hasNextPage && (
        <Button className="more" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show more
        </Button>
      )}
    </Card>
  );
}
